# @package _global_
defaults:
  - hybrid_r52
