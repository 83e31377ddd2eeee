"""A search with Optuna, on a validation metric, in a study that is kept in the sweep's folder."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from hydra.core.default_element import GroupDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf
from optuna.trial import TrialState

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import file_fingerprint
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.credentials import hidden
from lexigraph.experiments.config.settings import read_settings
from lexigraph.experiments.job import job_key
from lexigraph.experiments.sweeps.space import Space, as_overrides
from lexigraph.experiments.sweeps.sweep import sweeping
from lexigraph.parts import Count, checked
from lexigraph.reporting import run_folder
from lexigraph.tables.writing import write_table

METRICS = ("val/accuracy", "val/macro_f1", "val/micro_f1", "val/loss")
DRAWS = 20  # that may repeat a point before a space counts as used up
_TRIED = (TrialState.COMPLETE, TrialState.FAIL, TrialState.RUNNING)
_ABOUT_THE_SEARCH = ("search=", "parallel=", "score_test=")

Trial = tuple[int, dict[str, str]]  # its number and its point


def search(sweeper: Any, arguments: list[str]) -> None:
    config, metric = sweeper.config, sweeper.metric
    wanted = checked(sweeper.trials, Count, "hydra.sweeper.trials")
    if metric not in METRICS:
        raise UserError(
            f"A search looks at validation only. Set hydra.sweeper.metric to {', '.join(METRICS)}."
        )
    if config.score_test:
        raise UserError(
            "A search never scores the test rows. Leave out score_test, and score its best config."
        )
    space = Space.of([*(f"{key}={value}" for key, value in sweeper.params.items()), *arguments])
    folder, at_once = Path(config.hydra.sweep.dir), max(config.hydra.launcher.get("n_jobs", 1), 1)
    at_once = config.hydra.launcher.get("array_parallelism", at_once)

    with sweeping(config, failures_allowed=True) as outcomes:
        study = _open_study(folder, space, metric, _base_key(config))
        batch = [
            (trial.number, as_overrides(trial.params))
            for trial in study.get_trials(states=[TrialState.RUNNING])
        ]
        while batch := batch or _draw(study, space, min(at_once, wanted - len(_points(study))), config.seed):
            jobs = [[*space.fixed, *(f"{key}={value}" for key, value in point.items())] for _, point in batch]
            sweeper.validate_batch_is_legal(jobs)
            for (number, _), job in zip(batch, sweeper.launcher.launch(jobs, batch[0][0]), strict=True):
                outcomes.append(job.return_value)
                value = job.return_value.metrics.get(metric, math.nan)
                if math.isfinite(value):
                    study.tell(number, value)
                else:
                    study.tell(number, state=TrialState.FAIL)
            _write_trials(folder, study, space, metric)
            batch = []
        if study.get_trials(states=[TrialState.COMPLETE]):
            _write_best(folder, study, space, sweeper)
    log.info("To score the best settings: lexigraph run --config-dir %s experiment=best", folder)


def _base_key(config: Any) -> str:
    """Of the job that every trial varies."""
    job = OmegaConf.masked_copy(config, [key for key in config if key != "hydra"])
    dataset = wiring.dataset(read_settings(job, config.hydra.runtime.choices))
    resolved: Any = OmegaConf.to_container(job, resolve=True)
    return job_key(resolved, list(map(file_fingerprint, dataset.files())))


def _open_study(folder: Path, space: Space, metric: str, base_key: str) -> optuna.Study:
    """The folder's latest study. If the data, defaults or code have changed, a new one of the same points."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = optuna.storages.RDBStorage(f"sqlite:///{folder.absolute() / 'study.db'}")
    names = optuna.get_all_study_names(storage)
    create = partial(
        optuna.create_study,
        storage=storage,
        direction="minimize" if metric == "val/loss" else "maximize",
        load_if_exists=True,
    )
    study = create(study_name=names[-1] if names else "search")
    fixed = sorted(item for item in space.fixed if not item.startswith("parallel="))
    question = hidden(repr([metric, fixed, sorted(space.searched.items()), base_key]))
    earlier = hidden(study.user_attrs.get("question", question))
    if earlier.rpartition(", ")[0] != question.rpartition(", ")[0]:  # all but the base key
        raise UserError(f"{folder} holds a search with other settings. Set another hydra.sweep.dir.")
    if earlier != question:
        trials = study.get_trials(states=_TRIED)
        log.info("The data, the defaults or lexigraph have changed, so %d trials run again.", len(trials))
        study = create(study_name=f"search {len(names) + 1}")
        for trial in trials:
            study.enqueue_trial(trial.params)
            study.ask(space.searched)  # left running, as if interrupted
    study.set_user_attr("question", question)
    return study


def _points(study: optuna.Study) -> list[dict[str, str]]:
    return [as_overrides(trial.params) for trial in study.get_trials(states=_TRIED)]


def _draw(study: optuna.Study, space: Space, count: int, seed: int) -> list[Trial]:
    """Up to `count` points that the study has not tried."""
    tried, drawn = _points(study), list[Trial]()
    for _ in range(count * DRAWS):
        # Seeded anew for each draw: with one seed, a resumed study would start over at its first points.
        state = np.random.SeedSequence([seed, len(study.trials)]).generate_state(1)[0]
        study.sampler = optuna.samplers.TPESampler(seed=int(state))
        trial = study.ask(space.searched)
        if (point := as_overrides(trial.params)) in tried:
            study.tell(trial, state=TrialState.PRUNED)
            continue
        tried.append(point)
        drawn.append((trial.number, point))
        if len(drawn) == count:
            break
    return drawn


def _write_trials(folder: Path, study: optuna.Study, space: Space, metric: str) -> None:
    trials = study.get_trials(states=_TRIED)
    columns = {
        "trial": [str(number) for number in range(len(trials))],
        "state": [trial.state.name.lower() for trial in trials],
        metric: ["" if trial.value is None else str(trial.value) for trial in trials],
    }
    settings = {key: [as_overrides(trial.params)[key] for trial in trials] for key in space.searched}
    write_table(folder / run_folder.TRIALS, columns | settings)


def _own_file(loader: Any, name: str) -> tuple[dict[str, Any], Any]:
    """The options and values of a user's file of settings, less those about the search itself."""
    picks: dict[str, Any] = {}
    values: Any = OmegaConf.create()
    if name.removesuffix(".yaml") == "config":
        return picks, values
    file = loader.repository.load_config(name)
    for entry in file.defaults_list:
        if isinstance(entry, GroupDefault):
            picks["@".join(filter(None, [entry.group, entry.package])).lstrip("/")] = entry.value
        elif not entry.is_self():
            more_picks, more_values = _own_file(loader, entry.path)
            picks, values = more_picks | picks, OmegaConf.merge(values, more_values)

    def kept(key: Any) -> bool:
        return not f"{key}=".startswith((*_ABOUT_THE_SEARCH, "hydra", "experiment="))

    own = OmegaConf.masked_copy(file.config, list(filter(kept, file.config)))
    return {group: option for group, option in picks.items() if kept(group)}, OmegaConf.merge(values, own)


def _write_best(folder: Path, study: optuna.Study, space: Space, sweeper: Any) -> None:
    """As an option of the experiment group."""
    groups = sweeper.hydra_context.config_loader.list_groups("")
    typed = [item for item in space.fixed if not item.startswith(_ABOUT_THE_SEARCH)]
    typed += [f"{key}={value}" for key, value in as_overrides(study.best_params).items()]
    picks, values = _own_file(sweeper.hydra_context.config_loader, sweeper.config.hydra.job.config_name)
    picks["model"] = sweeper.config.hydra.runtime.choices["model"]
    for item in OverridesParser.create().parse_overrides(typed):
        if item.key_or_group in groups:
            picks[item.get_key_element().lstrip("+")] = item.value()
        else:
            OmegaConf.update(values, item.key_or_group, item.value(), force_add=True)
    best = OmegaConf.merge(
        {"defaults": [{f"override /{group}": option} for group, option in picks.items()]}, values
    )
    (folder / run_folder.BEST).parent.mkdir(exist_ok=True)
    text = f"# @package _global_\n{hidden(OmegaConf.to_yaml(best))}"
    (folder / run_folder.BEST).write_text(text, encoding="utf-8")
