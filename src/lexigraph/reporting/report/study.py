"""The finished runs laid out as models by datasets."""

import statistics
from dataclasses import dataclass
from functools import cached_property

from lexigraph.reporting import run_folder
from lexigraph.reporting.report.charts import Style, styles_for
from lexigraph.reporting.report.document import Cell
from lexigraph.reporting.report.grouping import Group, differing_keys, group_runs, grouped, settings_text
from lexigraph.reporting.report.run import SPLIT_NAMES, Run


@dataclass
class Column:
    """One dataset, scored on one split."""

    dataset: str
    groups: list[Group]  # best first

    @property
    def first(self) -> Run:
        return self.groups[0].first

    @property
    def title(self) -> str:
        return self.dataset if self.first.split == "test" else f"{self.dataset}, {SPLIT_NAMES['val']}"

    @cached_property
    def contenders(self) -> list[Group]:
        """The groups at the lowest noise level. The others are not comparable."""
        mildest = min(
            (group.first for group in self.groups), key=lambda run: (run.noise_level, len(run.noise))
        )
        return [group for group in self.groups if group.first.noise == mildest.noise]


class Study:
    def __init__(self, runs: list[Run]) -> None:
        self.groups = group_runs(runs)
        self.repeats = {repeat: kept for group in self.groups for repeat, kept in _drop_repeats(group)}
        self.runs = [run for group in self.groups for run in group.runs]
        self.datasets = _named_datasets(self.runs)
        ranked = grouped(sorted(self.groups, key=lambda group: -group.mean), lambda group: group.column)
        self.columns = [
            Column(name, ranked[key])
            for split in SPLIT_NAMES
            for name, runs in self.datasets.items()
            if (key := (runs[0].fingerprint, split)) in ranked
        ]

        contenders = {group for column in self.columns for group in column.contenders}

        def sort_key(row: list[Group]) -> tuple[bool, float]:
            """Rows under more noise go last. The rest go by their mean gap to each column's best."""
            gaps = [ranked[group.column][0].mean - group.mean for group in row]
            return contenders.isdisjoint(row), statistics.fmean(gaps)

        self.rows = sorted(grouped(self.groups, lambda group: group.name).values(), key=sort_key)
        self.styles: dict[str, Style] = styles_for(row[0].first.model for row in self.rows)

    def name_cell(self, group: Group) -> Cell:
        return Cell(*group.name, colour=self.styles[group.first.model].colour)


def _drop_repeats(group: Group) -> list[tuple[Run, Run]]:
    """Leaves the newest run of each seed in the group, and returns each other one with its replacement."""
    by_seed = [
        sorted(runs, key=lambda run: (run.folder / run_folder.METRICS).stat().st_mtime)
        for runs in grouped(group.runs, lambda run: run.seed).values()
    ]
    group.runs = [runs[-1] for runs in by_seed]
    group.first = group.runs[0]
    return [(repeat, runs[-1]) for runs in by_seed for repeat in runs[:-1]]


def _named_datasets(runs: list[Run]) -> dict[str, list[Run]]:
    """The runs of each fingerprint. Datasets of one name get their settings, or else it, added."""
    datasets = {}
    by_content = grouped(runs, lambda run: run.fingerprint).values()
    for name, versions in grouped(by_content, lambda runs: runs[0].record.dataset).items():
        settings = [runs[0].settings for runs in versions]
        # A key that only newer runs have does not say how the data differs.
        shared = differing_keys(settings).intersection(*settings)
        keys = [key for key in shared if key.startswith("dataset.")]
        details = [
            settings_text({key.removeprefix("dataset."): own.get(key) for key in keys}) for own in settings
        ]
        if len(set(details)) < len(versions):
            details = [f"#{runs[0].fingerprint[:8]}" for runs in versions]
        for runs, detail in zip(versions, details, strict=True):
            datasets[" ".join(filter(None, [name, detail, "(synthetic)" * runs[0].synthetic]))] = runs
    return dict(sorted(datasets.items()))
