# @package _global_
# python -m src.run -m search=auto
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: auto

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.candidates: 8, 16, 32
      model.ngrams.character_lengths: "[], [2,3,4], [3,4,5]"
      features: none, quick_fasttext
