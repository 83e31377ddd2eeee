# @package _global_
defaults:
  - hybrid_20ng
