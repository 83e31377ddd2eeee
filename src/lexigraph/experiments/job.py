"""One job of the Hydra application: checks what is quick to check, and then runs the experiment."""

import json
import logging
import re
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from lexigraph.core import plugins
from lexigraph.core.console import log, show_messages
from lexigraph.core.errors import explained
from lexigraph.core.ranks import is_main_process
from lexigraph.core.startup import importing
from lexigraph.core.storage.archive import fingerprint
from lexigraph.core.storage.cache import file_fingerprint
from lexigraph.experiments.config import credentials, wiring
from lexigraph.experiments.config.compatibility import MismatchError
from lexigraph.experiments.config.compose import check_own_file, plain_config_errors
from lexigraph.experiments.config.settings import flattened, is_location_key, picked, read_settings
from lexigraph.experiments.tracking.names import result_overrides, run_name
from lexigraph.reporting import memory, run_folder
from lexigraph.reporting.claim import Output, claimed
from lexigraph.reporting.run_folder import Record

if TYPE_CHECKING:
    from lexigraph.experiments.evaluation import Evaluation

_FAILED = "failed"

Sequel = Callable[["Evaluation"], None]


@dataclass(frozen=True)
class Outcome:
    status: str  # finished, failed or skipped
    metrics: dict[str, float] = field(default_factory=dict)


def job(config: DictConfig, sequel: Sequel | None = None) -> Outcome:
    """In a sweep it returns its failure, so that the other jobs go on. Alone, it exits with it.

    `sequel` is given the scored fit once the run is recorded.
    """
    show_messages(logging.INFO if is_main_process() else logging.ERROR)  # a launcher's workers start bare
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:  # submitit has its own, to requeue a preempted job
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    context = HydraConfig.get()
    folder, in_sweep = Path(context.runtime.output_dir), context.mode == RunMode.MULTIRUN
    if credentials.take_from_config(config):
        _mask_hydras_files(context)
    record = Record(
        "", picked(context.runtime.choices), list(map(credentials.hidden, context.overrides.task))
    )
    check_own_file(config, record.choices)
    record.name = _name(record, record.choices["dataset"], config, context)
    output = Output(folder, record, _configs(config, context))
    with ExitStack() as stack:
        ours = False
        try:
            if is_main_process():
                # In a sweep the other is an equal job, whose result this one can take.
                stack.enter_context(claimed(folder, -1 if in_sweep else 0))
                ours = True
            with plain_config_errors(), run_folder.plain_write_errors("cache_dir or data_dir"):
                return Outcome("finished", _run(config, context, output, sequel))
        except KeyboardInterrupt:
            if ours:
                _record_failure(output, "killed", "")
            raise
        except Exception as error:
            status = "skipped" if in_sweep and isinstance(error, MismatchError) else "failed"
            cause = explained(error, record.config)
            text = credentials.hidden(cause or repr(error))
            if ours:
                _record_failure(_beside_results(output) if in_sweep else output, status, text)
            if in_sweep:
                log.error("%s %s: %s\n", record.name, status, text, exc_info=cause is None)
                return Outcome(status)
            if cause is None:
                raise
            raise SystemExit(f"error: {text}") from None


def _mask_hydras_files(context: Any) -> None:
    """With `hydra.output_subdir` set, or under its own sweeper, Hydra has written the config already."""
    files = [Path(context.sweep.dir, "multirun.yaml")] if context.mode == RunMode.MULTIRUN else []
    if context.output_subdir:
        files.append(Path(context.runtime.output_dir, context.output_subdir, "config.yaml"))
    for file in filter(Path.is_file, files):
        if (masked := credentials.hidden(text := file.read_text(encoding="utf-8"))) != text:
            file.write_text(masked, encoding="utf-8")


def _configs(config: DictConfig, context: Any) -> dict[str, str]:
    """The files of .hydra/, unless the user has set `hydra.output_subdir` and so left them to Hydra."""
    if context.output_subdir or not OmegaConf.is_interpolation(context, "output_subdir"):
        return {}
    files = {"config": config, "hydra": HydraConfig.instance().cfg, "overrides": context.overrides.task}
    return {f"{name}.yaml": credentials.hidden(OmegaConf.to_yaml(value)) for name, value in files.items()}


def _run(config: DictConfig, context: Any, output: Output, sequel: Sequel | None) -> dict[str, float]:
    folder, record = output.folder, output.record
    started = time.perf_counter()
    memory.reset_peak()
    settings = read_settings(config, context.runtime.choices)
    record.config = dict(OmegaConf.to_container(config, resolve=True))  # type: ignore[arg-type]
    record.dataset, record.name = settings.dataset_name, _name(record, settings.dataset_name, config, context)
    record.config["tracking"]["uri"] = settings.tracking.uri and credentials.hidden(settings.tracking.uri)
    dataset = wiring.dataset(settings)
    files = dataset.files()
    run_folder.keep_clear_of(files, folder)
    content = list(map(file_fingerprint, files))
    record.key = job_key(record.config, content)

    sweep = Path(context.sweep.dir) if context.mode == RunMode.MULTIRUN else None
    if sweep:
        shutil.rmtree(folder / _FAILED, ignore_errors=True)
    earlier = Record.read(folder)
    if sweep and earlier and earlier.key == record.key and (metrics := run_folder.read_metrics(folder)):
        log.info("%s is already done.", record.name)
        if settings.tracking.texts is False:
            (folder / run_folder.TEXTS).unlink(missing_ok=True)
        return metrics

    with importing():  # the slow ones, now that options and files are sound
        from lexigraph.experiments.run import Experiment

    experiment = Experiment(settings, dataset, content, output, sweep)
    if not is_main_process():
        return experiment.assist()
    metrics = experiment.run(started)
    if sequel:
        sequel(experiment.evaluation)
    return metrics


def _beside_results(output: Output) -> Output:
    """Where a sweep's job records a failure, so that the report lists it beside any earlier result."""
    return (
        replace(output, folder=output.folder / _FAILED) if run_folder.holds_results(output.folder) else output
    )


def _record_failure(output: Output, status: str, cause: str) -> None:
    if not run_folder.foreign_files(output.folder):  # a record would mark them as a run's
        output.record.error = cause
        with suppress(OSError):  # as on a full disk
            output.write_status(status)


def job_key(config: dict[str, Any], content: list[str]) -> str:
    """Equal for two jobs only if their settings, their data and the code are."""
    flat = flattened(config)
    settings = {key: value for key, value in flat.items() if not is_location_key(key)}
    # Word vectors and local encoders are data too.
    named = [
        Path(value).expanduser()
        for key, value in settings.items()
        if key.endswith((".path", ".name")) and value and not key.startswith("trainer.")
    ]
    files = [file for path in named for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    return fingerprint([repr(settings), content, list(map(file_fingerprint, files)), _code_version()])


@cache
def _code_version() -> str:
    folders = [Path(__file__).parents[1], *(plugin.folder for plugin in plugins.installed() if plugin.folder)]
    return fingerprint(
        [file_fingerprint(path) for folder in folders for path in sorted(folder.rglob("*.py"))]
    )


def _name(record: Record, dataset: str, config: DictConfig, context: Any) -> str:
    swept = []
    if context.mode == RunMode.MULTIRUN:
        with suppress(OSError, ValueError, KeyError):  # Hydra's own sweeper writes no such file
            swept = json.loads(Path(context.sweep.dir, run_folder.SWEEP).read_bytes())["swept"]
    return run_name(record.choices["model"], dataset, config.seed, record.overrides, swept)


def job_folder(overrides: list[str]) -> str:
    """Named by its settings and not its number, so that a sweep can grow and still find its finished jobs."""
    readable = re.sub(r"[^\w.=,-]+", "_", ",".join(sorted(result_overrides(overrides))), flags=re.ASCII)[:80]
    own = sorted(item for item in overrides if not item.startswith(("parallel=", "tracking.", "cache_dir=")))
    return f"{readable}-{xxhash.xxh3_64_hexdigest(' '.join(own).encode())[:8]}"


OmegaConf.register_new_resolver("job_folder", job_folder, replace=True)
OmegaConf.register_new_resolver("with_results", lambda: None, replace=True)
