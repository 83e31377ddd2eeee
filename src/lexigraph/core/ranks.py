"""Which of several training processes this is.

Clusters and containers leave stray variables such as RANK, so one counts only beside the others that
its launcher sets.
"""

import os


def outside_launcher() -> str | None:
    """The program that has started every process of a distributed run, unless Lightning does that."""
    if "TORCHELASTIC_RUN_ID" in os.environ:
        return "torchrun"
    tasks = os.environ.get("SLURM_NTASKS", "1") != "1" and "SLURM_PROCID" in os.environ
    in_a_shell = os.environ.get("SLURM_JOB_NAME") in ("bash", "interactive")  # Lightning's own test
    return "srun" if tasks and not in_a_shell else None


def rank_variables() -> list[str]:
    """The environment's variables that give this process a rank above 0."""
    own = ["LOCAL_RANK", "NODE_RANK"] if "MASTER_PORT" in os.environ else []
    names = {"torchrun": ["RANK"], "srun": ["SLURM_PROCID"], None: own}[outside_launcher()]
    return [name for name in names if os.environ.get(name, "0") != "0"]


def is_main_process() -> bool:
    return not rank_variables()
