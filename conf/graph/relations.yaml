# Each relation of the dataset and its interactions, kept apart. A dataset may have none.
defaults:
  - /graph@interactions: interactions
  - _self_
kind: graph/relations
gives: relations
interactions:
  weighting: discounted
