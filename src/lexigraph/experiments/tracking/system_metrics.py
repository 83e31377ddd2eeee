"""The load on the machine during a long run. A short one takes no sample."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

import psutil

FIRST_SECONDS = 20
SECONDS_BETWEEN = 10


@contextmanager
def sampling(report: Callable[[dict[str, float], int], None]) -> Iterator[None]:
    """Calls `report` with each sample and its number, from a thread.

    MLflow's SystemMetricsMonitor sends from its thread, so a hung server would hold up the end of the run.
    """
    done = threading.Event()
    thread = threading.Thread(target=_sample, args=(report, done), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _sample(report: Callable[[dict[str, float], int], None], done: threading.Event) -> None:
    psutil.cpu_percent()  # each call gives the load since this thread's last
    if done.wait(FIRST_SECONDS):
        return
    from mlflow.system_metrics.metrics.cpu_monitor import CPUMonitor
    from mlflow.system_metrics.metrics.gpu_monitor import GPUMonitor

    monitors: list[Any] = [CPUMonitor()]
    with suppress(ImportError, RuntimeError):  # without nvidia-ml-py, or without a GPU
        monitors.append(GPUMonitor())
    for step in count():
        sample = {"process_memory_megabytes": round(psutil.Process().memory_info().rss / 1e6, 1)}
        for monitor in monitors:
            monitor.collect_metrics()
            sample |= monitor.aggregate_metrics()
            monitor.clear_metrics()
        report(sample, step)
        if done.wait(SECONDS_BETWEEN):
            return
