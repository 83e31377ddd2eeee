"""Awkward labels and texts stay text in every format."""

import html
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from made_up_runs import RUNS, make_run, table
from markdown_it import MarkdownIt

from lexigraph.reporting.report import results_text, write_report
from lexigraph.reporting.run_folder import Record

LABELS = ["<script>", "$x$", "a|b", "50%_off", "=1+1", "[*a*]\\{&amp;#~^}"]
TEXTS = [
    f"{label} \\input{{x}} ![a](b) <b>http://a.com www.b.com c@d.com :smile: 护肤\n# {label}"
    for label in LABELS
]


class Document(HTMLParser):
    """Its tags, and the texts inside each kind of tag."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], set()
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.add((self.tags[-1] if self.tags else "", data.strip()))


@pytest.fixture
def report():
    """A folder in which the labels name classes, models, a dataset and a failure."""
    rows = [(split, label, "b", 0.5) for split in ("val", "test") for label in LABELS]
    for label in LABELS:
        folder = make_run(label, dataset=LABELS[0], rows=rows, texts=TEXTS * 2)
        (folder / "history.csv").write_text("epoch,train/loss\n1,0.5\n2,0.25\n")
    Record(LABELS[1], {}, [], error="\x1b[2J\n".join(LABELS)).write(RUNS, "failed")
    return write_report([RUNS]).parent


def test_the_page_and_its_plots(report):
    source = (report / "report.html").read_text(encoding="utf-8")
    document = Document(source)
    assert not {"script", "link", "iframe", "b"} & set(document.tags)
    assert not re.search(r"""(src=|href=|url\()["']?(?!["']|#|data:)""", source)
    assert {(tag, label) for tag in ("td", "text") for label in LABELS} <= document.texts
    assert {("td", text.replace("\n", " ")) for text in TEXTS} <= document.texts
    plot = ElementTree.parse(report / "figures" / "training-loss-script.svg")
    assert set(LABELS) <= set(plot.getroot().itertext())


def test_markdown_latex_csv_and_the_terminal(report):
    markdown = (report / "report.md").read_text(encoding="utf-8")
    rendered = MarkdownIt().enable("table").render(markdown)
    assert all(f"<td>{html.escape(label)}</td>" in rendered for label in LABELS)
    assert all(f"<td>{html.escape(' '.join(text.split()))} (id " in rendered for text in TEXTS)
    assert not {"script", "b", "a"} & set(Document(rendered).tags)
    assert r"\$x\$" in markdown
    assert r"http\://a.com www\.b.com c\@d.com \:smile:" in markdown  # GitHub would make links of them

    latex = (report / "report.tex").read_text(encoding="utf-8")
    for cell in r"\textless{}script\textgreater{}", r"\$x\$", r"a\textbar{}b", r"50\%\_off", "=1+1":
        assert f"\n{cell} & " in latex
    assert r"\input" not in latex

    assert {row[0] for row in table("worst-classes-script")} == {*LABELS, "'=1+1"} - {"=1+1"}
    assert "\x1b" not in results_text([RUNS])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(report):
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "-draftmode", "report.tex"]
    subprocess.run(command, cwd=report, check=True, timeout=120)
