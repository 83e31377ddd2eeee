# @package _global_
# Jobs side by side on this machine: python -m src.run -m parallel=local hydra.launcher.n_jobs=4 seed=0,1,2,3
# Each worker gets an equal share of the cores, and the workers take the GPUs in turn.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    n_jobs: 4
    batch_size: 1
