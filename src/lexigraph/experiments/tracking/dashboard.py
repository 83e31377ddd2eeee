"""Addresses that open MLflow's dashboard on runs, best first. Its own front page shows none.

An address cannot say which columns to show, or how wide. So each names a view, saved in the experiment.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode

import mlflow
import xxhash
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from lexigraph.experiments.tracking.points import score_key

# At 1280 px, the first score is in view even beside the side panel that MLflow opens for a new user.
NAME_PIXELS, DATE_PIXELS, SCORE_PIXELS = 355, 145, 120
NAME_CHARACTERS = 42  # that fit

_LATEST = "attributes.end_time"  # by their start, the dashboard would fold a sweep's jobs out of sight
_SCORED = "metrics.`val/accuracy` >= 0"


@dataclass(frozen=True)
class View:
    name: str
    search: str = ""
    score: str = ""  # the metric that ranks the runs. Without one, the latest are first
    columns: tuple[str, ...] = ()  # beside the scores

    @property
    def order(self) -> dict[str, str | bool]:
        key = f"metrics.`{self.score}`" if self.score else _LATEST
        return {"searchFilter": self.search, "orderByKey": key, "orderByAsc": self.score.endswith("loss")}

    def state(self) -> dict[str, object]:
        split, _, metric = self.score.partition("/")
        scores = [self.score, f"val/{metric}", f"{split}/macro_f1"] if self.score else []
        widths = {"attributes.`Run Name`": NAME_PIXELS, "runDateAndNestInfo": DATE_PIXELS}
        widths |= {f"metrics.`{name}`": SCORE_PIXELS for name in scores} | dict.fromkeys(self.columns, 480)
        widths |= {"duration": 80}
        return self.order | {
            "selectedColumns": [
                name for name in widths if name.startswith("metrics") or name in self.columns
            ],
            "columnOrder": list(widths),
            "columnWidths": widths,
            "chartsSearchFilter": "^(test|val|curve/val)/accuracy$",
        }


# These are in the dashboard's menu of views, whichever address opened it.
_IN_THE_MENU = (
    View("Failed, killed or running", "attributes.status != 'FINISHED'", columns=("tags.`error`",)),
    View("Sweeps", "attributes.run_name LIKE 'sweep:%'", columns=("tags.`best`",)),
    View("All runs, by validation", score="val/accuracy"),
)


def distinct_name(client: mlflow.MlflowClient, experiment: str, name: str) -> str:
    """`name`, led by what is new in it if the dashboard would cut it off to another run's."""
    if len(name) <= NAME_CHARACTERS:
        return name
    search = f"attributes.run_name LIKE '{_pattern(name[:NAME_CHARACTERS])}%'"
    known = {
        part
        for run in client.search_runs([experiment], search, max_results=1, order_by=["attributes.start_time"])
        for part in run.info.run_name.split(", ")
    }
    return ", ".join(sorted(name.split(", "), key=known.__contains__))


class Dashboard:
    """One experiment's views. Each method gives what follows the server's address."""

    def __init__(self, client: mlflow.MlflowClient, experiment: str) -> None:
        self.client, self.id = client, experiment
        self._experiment: Experiment = client.get_experiment(experiment)
        for view in _IN_THE_MENU:
            self._saved(view)

    def all_runs(self) -> str:
        return self._saved(View("All runs, best first", score=self._score_of("")))

    def on_dataset(self, dataset: str, score: str = "") -> str:
        search = f"tags.dataset LIKE '{_pattern(dataset)}'"
        score = score or self._score_of(search)
        return self._saved(View(f"On {dataset}, by {score}", search, score))

    def of_sweep(self, sweep: Run, score: str = "") -> str:
        search = f"tags.`mlflow.parentRunId` = '{sweep.info.run_id}'"
        return self._saved(View(sweep.info.run_name[:80], search, score or self._score_of(search)))

    def has_several_datasets(self) -> bool:
        orders = (["tags.dataset ASC"], ["tags.dataset DESC"])
        ends = (self.client.search_runs([self.id], _SCORED, max_results=1, order_by=one) for one in orders)
        return len({run.data.tags.get("dataset") for runs in ends for run in runs}) > 1

    def _score_of(self, search: str) -> str:
        order = [f"metrics.`{split}/accuracy` DESC" for split in ("test", "val")]
        best = self.client.search_runs([self.id], search, max_results=1, order_by=order)
        return score_key(best[0].data.metrics if best else {})

    def _saved(self, view: View) -> str:
        key, state = xxhash.xxh32_hexdigest(repr(view.order).encode()), view.state()
        named = {"name": view.name, "createdAt": self._experiment.creation_time, "state": json.dumps(state)}
        tag, value = f"mlflow.sharedViewState.{key}", json.dumps(named | state)  # older MLflows want it flat
        query = view.order | {"orderByAsc": json.dumps(view.order["orderByAsc"])}
        with suppress(MlflowException):  # a read-only store still gets its runs in order
            if self._experiment.tags.get(tag) != value:
                self.client.set_experiment_tag(self.id, tag, value)
            query = {"viewStateShareKey": key}
        return f"/#/experiments/{self.id}/runs?{urlencode({'workflowType': 'machine_learning'} | query)}"


def page_of(run: Run, artifact: str = "") -> str:
    place = f"/artifacts/{artifact}" if artifact else ""
    return (
        f"/#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}{place}?workflowType=machine_learning"
    )


def front_pages(client: mlflow.MlflowClient) -> dict[str, str]:
    """By title, for the experiment that was used last. Scores on different datasets do not compare."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    for search in (_SCORED, ""):
        for latest in client.search_runs(experiments, search, max_results=1):
            dashboard, dataset = Dashboard(client, latest.info.experiment_id), latest.data.tags.get("dataset")
            pages = {"All runs, best first": dashboard.all_runs()}
            if dataset and dashboard.has_several_datasets():
                return {f"Runs on {dataset}, best first": dashboard.on_dataset(dataset)} | pages
            return pages
    return {"No run is there yet": ""}


def _pattern(text: str) -> str:
    """For LIKE. MLflow's filters cannot escape a quote, so any one character stands in for it."""
    return re.sub(r"""['"`\\%]""", "_", text)
