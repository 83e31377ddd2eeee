# Weaker decay than scikit-learn's default, which underfits short texts of many classes.
defaults:
  - lbfgs
c: 10.0
