# @package _global_
# Jobs on a Slurm cluster: python -m src.run -m parallel=slurm tracking.uri=http://HOST:5000 seed=0,1,2
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    timeout_min: 240
    cpus_per_task: 4
    mem_gb: 16
    array_parallelism: 16
