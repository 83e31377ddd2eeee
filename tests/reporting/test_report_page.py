"""The page in a real browser, on a desktop and on a phone."""

import numpy as np
import pytest
from made_up_runs import RUNS, make_run

from lexigraph.reporting.report import write_report
from lexigraph.reporting.run_folder import Record, write_rows

pytest_plugins = ["browser"]
pytestmark = pytest.mark.slow

PATH = "Beauty > Hair Care > Styling Products > Hair Extensions & Wigs > Clip-in Extensions of Human Hair > "
LABELS = [PATH + "Straight", PATH + "Curly", "Unbroken_" * 15, "护肤" * 40]
TEXT = "<img src=x onerror=document.write(1)> https://example.com/" + "path" * 40
SMALLEST_TEXT = 11  # pixels

# Each returns what is wrong with the page.
CHECKS = {
    "out of view": """() => [...document.querySelectorAll("body, .table, td, th, svg, h1, h2, h3, p")]
        .filter(node => node.getBoundingClientRect().right > innerWidth
            || node.clientWidth && node.scrollWidth > node.clientWidth + 1)
        .map(node => node.outerHTML.slice(0, 200))""",
    "too small": f"""() => [...document.querySelectorAll("text, td, th, small, figcaption")]
        .filter(node => parseFloat(getComputedStyle(node).fontSize)
            * Math.hypot(node.getScreenCTM?.().a ?? 1, node.getScreenCTM?.().b ?? 0) < {SMALLEST_TEXT})
        .map(node => node.textContent)""",
    "squeezed": """() => [...document.querySelectorAll("td")]
        .filter(node => node.innerText.length > 60 && node.clientWidth < 160).map(node => node.innerText)""",
    "without a heading": """() => [...document.querySelectorAll("td.number")]
        .filter(node => !node.closest("table").rows[0].offsetHeight
            && getComputedStyle(node, "::before").content.length < 5).map(node => node.outerHTML)""",
    "cut off or overprinted": """() => [...document.querySelectorAll("svg")].flatMap(plot => {
        const texts = [...plot.querySelectorAll("text")], box = node => node.getBoundingClientRect();
        const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
        const meet = (a, b) => shared(a, b, "left", "right") > 1 && shared(a, b, "top", "bottom") > 4;
        return texts.filter(text => shared(box(text), box(plot), "left", "right") < box(text).width - 2
            || texts.some(other => other != text && meet(box(text), box(other))))
            .map(text => text.textContent);
    })""",
}


@pytest.fixture
def report():
    """With every kind of table and plot."""
    random = np.random.default_rng(0)
    labels = np.repeat(LABELS, [300, 60, 3, 30]).tolist()
    levels = [0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2]
    for place, model in enumerate(["auto", "stgcn", "swem", "hybrid_focal", "graph_cnn", "transformer"]):
        typed = (
            {"features.name": "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"}
            if place == 1
            else {}
        )
        for seed in range(2):
            score = 0.8 - place / 20 + seed / 100
            rows = [
                (split, label, label if random.random() < score else LABELS[row % 4], random.random() ** 0.3)
                for split in ("train", "val", "test")
                for row, label in enumerate(labels)
            ]
            keys = "test/accuracy", "test/accuracy_without_twins", "unlabelled/expected_accuracy"
            ends = {"": 0, "_low": -0.04, "_high": 0.04}
            metrics = {key + end: score + gap for key in keys for end, gap in ends.items()}
            metrics |= {"test/twins": 9, "time/cold": 12_345, "time/stages": 10_000, "memory/peak_gib": 1}
            metrics |= {f"test/accuracy_level_{depth}": score for depth in range(1, 9)}
            for target in 0.8, 0.9, 0.95, 0.99:
                metrics |= {f"target/{target}/coverage": 1 - target, f"target/{target}/accuracy": target}
            folder = make_run(
                model, seed, score, "exports_of_the_spring_catalogue/products_with_categories",
                config={"noise": "gaussian", "noise.sigma": levels}, typed=typed, metrics=metrics, rows=rows,
                texts=[f"{TEXT} {row}" for row in range(len(rows))],
                links=random.geometric(0.1, len(rows)) - 1,
            )  # fmt: skip
            write_rows(
                folder / "noise.csv", [{"level": at, "test/accuracy": score / (1 + at)} for at in levels]
            )
            write_rows(folder / "history.csv", [{"epoch": at, "train/loss": score / at} for at in (1, 2, 3)])
    Record("sgc", {}, [], error=TEXT).write(RUNS, "failed")
    (RUNS / "search").mkdir()
    settings = [f"optimizer.setting_{number}" for number in range(12)]
    trials = f"trial,state,val/accuracy,{','.join(settings)}\n0,COMPLETE,0.5{',0.000123456' * 12}\n"
    (RUNS / "search" / "trials.csv").write_text(trials)
    return write_report([RUNS]).absolute()


def test_every_table_and_plot_is_readable_at_both_widths(page, report):
    page.goto(report.as_uri())
    assert page.locator("svg").count() == 8
    assert page.locator("td", has_text=TEXT).count() > 30
    assert page.locator("img, script").count() == 0
    for width in 1280, 390:
        page.set_viewport_size({"width": width, "height": 800})
        faults = {name: found for name, check in CHECKS.items() if (found := page.evaluate(check))}
        assert not faults, width
