# Weaker decay than scikit-learn's default, which underfits short texts of many classes.
defaults:
  - dual
c: 10.0
