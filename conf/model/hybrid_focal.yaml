# @package _global_
# The hybrid paper's Hybrid-FL row, under a name that a sweep can list. The same as model=hybrid loss=focal.
defaults:
  - hybrid
  - override /loss: focal

model:
  takes: [{ graph: [words], features: [dense] }]
