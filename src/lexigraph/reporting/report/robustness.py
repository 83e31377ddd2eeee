"""Scores against the level of noise, whether one run tried the levels or a sweep did."""

import math

import numpy as np

from lexigraph.reporting import run_folder
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.document import Cell, Element, ReportTable, mean_and_spread
from lexigraph.reporting.report.grouping import Group, group_runs, grouped, settings_text
from lexigraph.reporting.report.run import NOISE_LEVEL_KEYS, Run
from lexigraph.reporting.report.study import Column, Study

MAX_TICKS = 9

Scores = dict[float, list[float]]  # by level, one for each seed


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
    by_seed: dict[float, dict[int, float]] = {}  # a seed counts once at a level, however many runs tried it
    for run in group.runs:
        columns = ["level", run.key]
        table = run.read(run_folder.NOISE, usecols=columns)
        for level, score in (
            [(run.noise_level, run.score)] if table is None else table[columns].dropna().values
        ):
            by_seed.setdefault(float(level), {})[run.seed] = float(score)
    return {level: list(scores.values()) for level, scores in sorted(by_seed.items())}


def _blocks(study: Study, column: Column, lines: dict[Group, Scores]) -> list[Element]:
    run = next(iter(lines)).first
    levels = sorted({level for scores in lines.values() for level in scores})
    unit = next((key.removeprefix("noise.") for key in NOISE_LEVEL_KEYS if key in run.noise), "level")
    note = f"{_noise_setup(run)}. Per cent: mean {run.measure} ± standard deviation over seeds."
    spreads = {group.label: group.first.metrics.get("noise/spread") for group in lines}
    if any(spreads.values()):
        known = (f"{spread:.2g} for {label}" for label, spread in spreads.items() if spread)
        note += f" The clean features' own spread is {'; '.join(known)}."
    table = ReportTable(
        f"Scores by {unit}: {column.title}",
        [Cell(unit), *map(study.name_cell, lines)],
        [
            [Cell(f"{level:g}"), *(mean_and_spread(scores.get(level, [])) for scores in lines.values())]
            for level in levels
        ],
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
            at, seeds = list(lines[group]), lines[group].values()
            mean, low, high = (100 * np.array(list(map(summary, seeds))) for summary in (np.mean, min, max))
            axes.plot(at, mean, label=group.label, **look)
            axes.fill_between(at, low, high, color=look["color"], alpha=0.15, linewidth=0)
        axes.set(xlabel=unit, ylabel=f"{run.measure} (%)")
    picture.note = f"{_noise_setup(run)}. Lines are means, and bands span the seeds."
    picture.note += f" The first {len(drawn)} models of the table." * (len(drawn) < len(lines))
    return [picture, table]
