"""When a paper's figure may stand beside ours."""

from lexigraph.reporting.report.run import Run


def is_published_data(run: Run) -> bool:
    counts = ("rows", "classes")
    return not run.synthetic and all(run.record.data.get(key) == run.published.get(key, -1) for key in counts)


def published_accuracy(run: Run) -> float | None:
    """In per cent. The papers give test accuracy on clean data, so nothing else is set beside it."""
    if not is_published_data(run) or run.noise or (run.split, run.metric) != ("test", "accuracy"):
        return None
    figures = run.published.get("accuracy", {})
    return figures.get(f"{run.model}_{run.record.choices.get('loss')}", figures.get(run.model))
