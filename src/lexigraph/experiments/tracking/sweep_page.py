"""What a sweep's page shows: its results, its best scores, and the way to its report and its jobs."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import mlflow
from mlflow.entities import Run, ViewType

from lexigraph.core.errors import UserError
from lexigraph.experiments.tracking.dashboard import page_of
from lexigraph.experiments.tracking.descriptions import bold, escaped, table
from lexigraph.reporting import run_folder
from lexigraph.reporting.texts import excerpt

LONGEST_CELL = 200  # characters


@dataclass
class SweepPage:
    tables: list[str] = field(default_factory=list)  # paragraphs of Markdown
    scores: dict[str, float] = field(default_factory=dict)  # under best/, since they are no single run's
    winners: list[str] = field(default_factory=list)
    searched_for: str = ""  # a search's metric

    @classmethod
    def read(cls, folder: Path, texts: bool) -> "SweepPage":
        # These import Matplotlib, which a single run does without.
        from lexigraph.reporting.report.contents import main_tables
        from lexigraph.reporting.report.finding import find
        from lexigraph.reporting.report.search import ranked
        from lexigraph.reporting.report.study import Study

        page = cls()
        try:
            found = find([folder], texts)
        except UserError:  # the folder has gone, or no job got as far as making its own
            return page
        for one in main_tables(found):
            rows = (
                [(bold if cell.strong else escaped)(excerpt(str(cell), LONGEST_CELL)) for cell in row]
                for row in one.rows
            )
            page.tables += [f"#### {escaped(one.title)}", table(one.header, rows), escaped(one.note)]
        columns = Study(found.runs).columns
        for column in columns:
            best, run = column.contenders[0], column.first
            dataset = re.sub(r"[^\w-]+", "_", column.dataset).strip("_")[:200] + "/"
            page.scores[f"best/{dataset * (len(columns) > 1)}{run.split}/{run.metric}"] = best.mean
            page.winners.append(f"{best.label}, {best.mean:.2%} {run.measure} on {column.dataset}")
        for trials in found.searches.values():
            page.searched_for = metric = trials.columns[2]
            for trial, _, value, *_ in ranked(trials)[:1].itertuples(index=False):
                page.scores[f"best/{metric}"] = value
                page.winners.append(f"trial {trial}, {value:.4f} {metric}")
        return page

    def paragraphs(self, sweep: Run, folder: Path, jobs: str) -> list[str]:
        links = [f"[Its jobs, best first]({jobs[1:]})."]
        if (report := folder.absolute() / run_folder.REPORT).exists():
            links.append(f"[Its report]({page_of(sweep, report.name)[1:]}) is also at {escaped(report)}")
        best = "; ".join(self.winners)
        return [best and f"Best: {bold(best)}.", " ".join(links), *self.tables]


def busy_milliseconds(client: mlflow.MlflowClient, sweep: Run) -> int:
    """For how long any of its jobs ran. The days before a sweep is resumed are no part of its duration."""
    search, spans, token = f"tags.`mlflow.parentRunId` = '{sweep.info.run_id}'", [], None
    while True:
        jobs = client.search_runs([sweep.info.experiment_id], search, ViewType.ALL, page_token=token)
        spans += [(job.info.start_time, job.info.end_time or job.info.start_time) for job in jobs]
        if not (token := jobs.token):
            break
    total = reached = 0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
