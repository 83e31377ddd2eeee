"""Scores against the level of noise, whether one run tried the levels or a sweep did."""

import math

import numpy as np
import pandas as pd

from lexigraph.reporting import run_folder
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.document import (
    Cell,
    Element,
    ReportTable,
    mean_and_spread,
    number,
    with_interval,
)
from lexigraph.reporting.report.grouping import Group, group_runs, grouped, settings_text
from lexigraph.reporting.report.run import NOISE_LEVEL_KEYS, Run
from lexigraph.reporting.report.scores import INTERVALS_NOTE
from lexigraph.reporting.report.study import Column, Study

MAX_TICKS = 9

Scores = dict[float, np.ndarray]  # by level: for each seed, its score and the two ends of its interval


def noise_blocks(study: Study) -> list[Element]:
    blocks: list[Element] = []
    for column in study.columns:
        noised = [run for group in column.groups for run in group.runs if run.noise]
        for runs in grouped(noised, _noise_setup).values():
            lines = {group: _scores(group) for group in group_runs(runs, ignoring=("noise",))}
            blocks += _blocks(study, column, lines)
    return blocks


def _noise_setup(run: Run) -> str:
    """The noise's settings but its level: only levels of the same noise share an axis."""
    apart = (*NOISE_LEVEL_KEYS, "noise.kind")
    return settings_text(
        {key: value for key, value in run.noise.items() if key not in apart} | {"noise": _kind(run)}
    )


def _kind(run: Run) -> str:
    return str(run.noise["noise.kind"]).removeprefix("noise/")


def _scores(group: Group) -> Scores:
    by_seed: dict[float, dict[int, list[float]]] = {}  # a seed counts once at a level, however often it ran
    for run in group.runs:
        columns = ["level", run.key, f"{run.key}_low", f"{run.key}_high"]
        table = run.read(run_folder.NOISE, usecols=columns.__contains__)
        if table is None or not {"level", run.key} <= set(table):
            table = pd.DataFrame([run.metrics | {"level": run.noise_level}])
        for level, *figures in table.reindex(columns=columns).dropna(subset=columns[:2]).values:
            by_seed.setdefault(float(level), {})[run.seed] = figures
    return {level: np.array(list(seeds.values())) for level, seeds in sorted(by_seed.items())}


def _cell(seeds: np.ndarray | None) -> Cell:
    if seeds is None:
        return number(None)
    _, low, high = seeds.mean(0)
    return with_interval(mean_and_spread(seeds[:, 0].tolist()), None if np.isnan(low) else (low, high))


def _blocks(study: Study, column: Column, lines: dict[Group, Scores]) -> list[Element]:
    run = next(iter(lines)).first
    levels = sorted({level for scores in lines.values() for level in scores})
    unit = next((key.removeprefix("noise.") for key in NOISE_LEVEL_KEYS if key in run.noise), "level")
    note = f"{_noise_setup(run)}. Per cent: mean {run.measure} ± standard deviation over seeds."
    if any(np.isfinite(seeds[:, 1]).all() for scores in lines.values() for seeds in scores.values()):
        note += f" {INTERVALS_NOTE}"
    spreads = {group.label: group.first.metrics.get("noise/spread") for group in lines}
    if any(spreads.values()):
        known = (f"{spread:.2g} for {label}" for label, spread in spreads.items() if spread)
        note += f" The clean features' own spread is {'; '.join(known)}."
    table = ReportTable(
        f"Scores by {unit}: {column.title}",
        [Cell(unit), *map(study.name_cell, lines)],
        [[Cell(f"{level:g}"), *(_cell(scores.get(level)) for scores in lines.values())] for level in levels],
        note,
    )
    if len(levels) < 2:
        return [table]

    drawn = list(lines)[: charts.MAX_LINES]
    looks = charts.line_styles(study.styles[group.first.model] for group in drawn)
    with charts.drawing(f"Under noise={_kind(run)}: {column.title}") as (picture, axes):
        if levels[-1] >= 20 * (least := levels[0] or levels[1]):  # such as 0, 0.01, 0.02, 0.05 ... 2
            axes.set_xscale("symlog", linthresh=least, linscale=0.3)
            ticks = levels[:: math.ceil(len(levels) / MAX_TICKS)]
            axes.set_xticks(ticks, [f"{level:g}" for level in ticks])
        for group, look in zip(drawn, looks, strict=True):
            at, seeds = list(lines[group]), [figures[:, 0] for figures in lines[group].values()]
            mean, low, high = (100 * np.array(list(map(summary, seeds))) for summary in (np.mean, min, max))
            axes.plot(at, mean, label=group.label, **look)
            axes.fill_between(at, low, high, color=look["color"], alpha=0.15, linewidth=0)
        axes.set(xlabel=unit, ylabel=f"{run.measure} (%)")
    picture.note = f"{_noise_setup(run)}. Lines are means, and bands span the seeds."
    picture.note += f" The first {len(drawn)} models of the table." * (len(drawn) < len(lines))
    return [picture, table]
