# The dataset's links if it has any, else its interactions.
defaults:
  - /graph@interactions: interactions
kind: graph/side
gives: side
