"""Runs ours and the peers as separate processes, and measures them from outside."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[1]
HOME_KITCHEN = ["dataset.rows=279788", "dataset.classes=1100", "dataset.links=6549740"]


@dataclass(frozen=True)
class Result:
    wall: float  # seconds, from starting the process to its end
    gib: float
    figures: dict[str, float] = field(default_factory=dict)
    folder: Path = Path()


@dataclass(frozen=True)
class Bench:
    work: Path  # kept between runs: generated files and the warm cache
    data_dir: Path
    beauty: Path | None
    accelerator: str
    uhtt: Path | None = None
    tib_sid: Path | None = None

    @property
    def options(self) -> list[str]:
        return [f"data_dir={self.data_dir}", f"cache_dir={self.work / 'cache'}", "score_test=false"]

    def process(self, *command: str | Path, check: bool = True) -> Result:
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, *command], cwd=ROOT, stdout=output, stderr=subprocess.STDOUT
            )
            _, status, usage = os.wait4(child.pid, 0)
            wall, child.returncode = time.perf_counter() - start, status
            output.seek(0)
            lines = output.read().splitlines()
        if check and status:
            raise SystemExit("\n".join([f"Failed: {' '.join(map(str, command))}", *lines[-20:]]))
        figures = [json.loads(line) for line in lines if line.startswith('{"')]
        return Result(wall, usage.ru_maxrss / 2**20, figures[-1] if figures else {})

    def command(self, *overrides: str) -> list[str]:
        tracking = [
            f"tracking.uri=sqlite:///{self.work / 'mlflow.db'}",
            f"trainer.accelerator={self.accelerator}",
        ]
        return ["-m", "src.run", *self.options, *tracking, *overrides]

    def ours(self, *overrides: str) -> Result:
        folder = self.work / "run"
        result = self.process(*self.command(*overrides, f"hydra.run.dir={folder}"))
        return Result(result.wall, result.gib, json.loads((folder / "metrics.json").read_text()), folder)

    def peer(self, name: str, *arguments: str) -> Result:
        """The first arguments are the peer's own, and the rest say which data and stages it gets."""
        own = [argument for argument in arguments if "=" not in argument]
        shared = [argument for argument in arguments if "=" in argument]
        device = f"trainer.accelerator={self.accelerator}"
        return self.process("-m", f"benchmarks.peers.{name}", *own, *self.options, device, *shared)

    def lexigraph(self, *arguments: str | Path, check: bool = True) -> Result:
        return self.process("-c", "from lexigraph.cli import main; main()", *arguments, check=check)

    def catalogue(self) -> list[str]:
        """A generated metadata file of Home & Kitchen's size, read through `dataset=home_kitchen`."""
        path = self.work / "meta_generated.json.gz"
        if not path.exists():
            script = "import sys; from benchmarks.peers.common import job; job(sys.argv[1:]).dataset.files()"
            self.process("-c", script, *HOME_KITCHEN, f"dataset.write_to={path}")
        return ["dataset=home_kitchen", f"dataset.path={path}"]


def heading() -> None:
    print(
        "| Work | Peer | Ours | Theirs | Times faster | Validation accuracy | Peak GiB |\n" + "|---" * 7 + "|"
    )


def row(work: str, ours: Result, peer: str = "", theirs: Result | None = None, figure: str = "") -> None:
    """Compares wall times, or a figure that both report."""
    both = [ours, *([theirs] if theirs else [])]
    times = [result.figures[figure] if figure else result.wall for result in both]
    shown = [f"{1000 * seconds:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s" for seconds in times]
    accuracy = [
        f"{100 * result.figures['val/accuracy']:.1f}"
        for result in both
        if all("val/accuracy" in side.figures for side in both)
    ]
    compared = [shown[1], f"{times[1] / times[0]:.1f}"] if theirs else ["", ""]
    memory = " / ".join(f"{result.gib:.1f}" for result in both)
    print(
        "| " + " | ".join([work, peer, shown[0], *compared, " / ".join(accuracy), memory]) + " |", flush=True
    )
