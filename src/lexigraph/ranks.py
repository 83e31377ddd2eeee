"""Which of several training processes this is."""

import os


def is_main_process() -> bool:
    """Lightning and torchrun set these for the processes that they start, and so does srun."""
    ranks = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    return all(os.environ.get(name, "0") == "0" for name in ranks)
