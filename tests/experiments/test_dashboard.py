"""MLflow's dashboard, as a new user meets it in a browser."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from running import LEXIGRAPH, in_a_process, json_of, server

pytest_plugins = ["browser"]
pytestmark = pytest.mark.slow

PATIENCE = 60_000  # milliseconds
MARKUP = "<img src=//example.invalid/a> ![b](//example.invalid/b) | *c*"


@pytest.fixture(scope="module")
def project(chromium, tmp_path_factory, empty_store):
    """A sweep whose winner is neither its first job nor its last, and the address that `ui` prints for it."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(empty_store, folder)
    rows = [("comb", "hair"), ("soap", "skin"), ("gel", "hair")] * 20
    lines = [f"{word} {MARKUP} {row},{label}\n" for row, (word, label) in enumerate(rows)]
    (folder / "a long name for a table.csv").write_text("text,label\n" + "".join(lines))
    sweep = ["run", "-m", "model=tfidf_lr", "dataset=table", "dataset.path='a long name for a table.csv'"]
    sweep += [
        "optimizer=adam",
        "trainer.max_epochs=20",
        "optimizer.lr=1e-9,0.5,1e38",
        "hydra.sweep.dir=sweep",
    ]
    uri = f"sqlite:///{folder}/mlflow.db"
    in_a_process(*sweep, f"tracking.uri={uri}", cwd=folder, check=False)
    with (folder / "log").open("w") as log, server(*LEXIGRAPH, "ui", "--uri", uri, stderr=log):
        yield folder, re.search(r"http://\S+", (folder / "log").read_text())[0]


def row_of(page, number):
    """Each of the grid's rows is in two parts, since its first columns do not scroll."""
    return page.locator(f".ag-row[row-index='{number}']")


def test_the_printed_address_shows_the_winner_without_a_click(project, page):
    folder, address = project
    (winner,) = (json_of(path) for path in Path(folder).glob("sweep/*lr=0.5*/metrics.json"))
    page.goto(address)
    name = row_of(page, 0).get_by_role("link")
    expect(name).to_contain_text("tfidf_lr, lr=0.5, seed 0", timeout=PATIENCE)
    score = row_of(page, 0).locator("[col-id='metrics.`test/accuracy`']")
    assert float(score.inner_text()) == winner["test/accuracy"]
    expect(score).to_be_in_viewport(ratio=1)
    assert name.bounding_box()["width"] > 280
    expect(page.get_by_role("link", name=re.compile("^tfidf_lr, lr=1e.?38"))).to_be_in_viewport()  # it failed


def test_a_run_shows_its_confusions_and_its_texts_as_they_are(project, page):
    page.goto(project[1])
    row_of(page, 0).get_by_role("link").click(timeout=PATIENCE)
    page.get_by_text("Show more").first.click(timeout=PATIENCE)
    expect(page.get_by_role("cell", name=MARKUP).first).to_be_visible()
    page.wait_for_function("document.querySelector('img[src*=confusions]').naturalWidth > 0")
