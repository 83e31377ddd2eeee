"""The code that a run came from, as MLflow's tags."""

import getpass
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

_CHECKOUT = Path(__file__).parents[4]  # where lexigraph runs from its sources


def source_tags() -> dict[str, str]:
    """The source is the repository that the run was started in, or else lexigraph's own."""
    release = version("lexigraph")
    project = next(
        (folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), None
    )
    own = _git_tags(_CHECKOUT) if (_CHECKOUT / "src" / "lexigraph").is_dir() else {}
    tags = {"mlflow.source.name": f"lexigraph {release}", "mlflow.source.type": "LOCAL"}
    tags |= (project and _git_tags(project)) or own
    tags["lexigraph"] = f"{release}+{own['mlflow.source.git.commit'][:8]}" if own else release
    with suppress(KeyError, OSError):  # in a container, a user may have no name
        tags["mlflow.user"] = getpass.getuser()
    return tags


@cache
def _git_tags(repository: Path) -> dict[str, str]:
    """From one call of git. MLflow's own way would import GitPython, and ask about the console script."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    if not (repository / ".git").exists():
        return {}
    try:
        output = subprocess.run(command, cwd=repository, capture_output=True, timeout=2, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return {}
    lines = output.decode(errors="replace").splitlines()
    headers = dict(line.split(" ", 2)[1:] for line in lines if line.startswith("# "))
    if headers["branch.oid"] == "(initial)":
        return {}
    return {
        "mlflow.source.name": str(repository),
        "mlflow.source.git.commit": headers["branch.oid"],
        "mlflow.source.git.branch": headers["branch.head"],
        "mlflow.source.git.dirty": str(len(lines) > len(headers)).lower(),
    }
