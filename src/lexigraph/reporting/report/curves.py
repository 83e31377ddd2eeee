"""Learning curves."""

from matplotlib.ticker import MaxNLocator

from lexigraph.reporting import run_folder
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.document import Picture
from lexigraph.reporting.report.study import Column, Study

_LOSSES = {"train/loss": "training loss", "val/loss": "validation loss"}
_COLUMNS = ("epoch", *_LOSSES)


def learning_curves(study: Study) -> list[Picture]:
    pictures = [picture for column in study.columns if (picture := _curves(study, column))]
    for last in pictures[-1:]:
        last.note = (
            f"The first seed of the best rows, {charts.MAX_LINES} at most. A marker shows the lowest point. "
            "Losses of different kinds are not on one scale."
        )
    return pictures


def _curves(study: Study, column: Column) -> Picture | None:
    histories = {
        group: history.reindex(columns=_COLUMNS).set_index("epoch")
        for group in column.contenders[: charts.MAX_LINES]
        if (history := group.first.read(run_folder.HISTORY, usecols=_COLUMNS.__contains__)) is not None
    }
    histories = {group: history for group, history in histories.items() if history.count().any()}
    losses = [key for key in _LOSSES if any(history[key].count() for history in histories.values())]
    if not losses:
        return None
    looks = list(charts.line_styles(study.styles[group.first.model] for group in histories))
    with charts.drawing(f"Learning curves: {column.title}", len(losses)) as (picture, panels):
        for axes, key in zip(panels, losses, strict=True):
            for (group, history), look in zip(histories.items(), looks, strict=True):
                curve = history[key].dropna()
                axes.plot(curve, label=group.label, markevery=list(curve.argsort()[:1]), **look)
            axes.set(xlabel="epoch", ylabel=_LOSSES[key], ylim=(0, None))
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return picture
