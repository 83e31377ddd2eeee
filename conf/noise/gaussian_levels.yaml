# The same, from no noise to more than any features survive.
defaults:
  - gaussian
takes: [{ features: [dense, sparse] }]
sigma: [0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2]
