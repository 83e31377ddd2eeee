"""Learning curves."""

from matplotlib.ticker import MaxNLocator

from lexigraph.reporting import run_folder
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.document import Picture
from lexigraph.reporting.report.study import Column, Study

_LOSSES = {"train/loss": "training loss", "val/loss": "validation loss"}
_NOTE = "A marker shows the lowest point. Losses of different kinds are not on one scale."


def learning_curves(study: Study) -> list[Picture]:
    return [picture for column in study.columns for picture in _curves(study, column)]


def _curves(study: Study, column: Column) -> list[Picture]:
    groups, columns = column.contenders[: charts.MAX_LINES], ("epoch", *_LOSSES)
    looks = dict(
        zip(groups, charts.line_styles(study.styles[one.first.model] for one in groups), strict=True)
    )
    histories = {
        group: history.reindex(columns=columns).set_index("epoch")
        for group in groups
        if (history := group.first.read(run_folder.HISTORY, usecols=columns.__contains__)) is not None
    }
    some = (
        f"the best {len(groups)} models"
        if len(groups) < len(column.contenders)
        else "each model that has epochs"
    )
    pictures = []
    for key, loss in _LOSSES.items():
        curves = {
            group: history[key].dropna() for group, history in histories.items() if history[key].count()
        }
        if not curves:
            continue
        title = f"{loss.capitalize()}: {column.title}"
        with charts.drawing(title, f"The first seed of {some}") as (picture, axes):
            for group, curve in curves.items():
                axes.plot(curve, label=group.label, markevery=list(curve.argsort()[:1]), **looks[group])
            axes.set(xlabel="epoch", ylabel=loss, ylim=(0, None))
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        picture.note = _NOTE
        pictures.append(picture)
    return pictures
