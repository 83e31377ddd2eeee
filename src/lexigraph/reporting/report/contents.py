"""What the report says, and in which order."""

from collections import Counter

from lexigraph.core.console import counted
from lexigraph.reporting import run_folder
from lexigraph.reporting.report import scores
from lexigraph.reporting.report.costs import cost_tables
from lexigraph.reporting.report.coverage import coverage_blocks, recorded_targets
from lexigraph.reporting.report.curves import learning_curves
from lexigraph.reporting.report.datasets import datasets_table
from lexigraph.reporting.report.differences import difference_blocks
from lexigraph.reporting.report.document import (
    Cell,
    Element,
    Report,
    ReportTable,
    Section,
    words,
)
from lexigraph.reporting.report.finding import Found, Problem
from lexigraph.reporting.report.grouping import Group
from lexigraph.reporting.report.mistakes import mistake_tables
from lexigraph.reporting.report.robustness import noise_blocks
from lexigraph.reporting.report.search import best_trials, search_blocks
from lexigraph.reporting.report.study import Study
from lexigraph.reporting.report.topics import topic_blocks

MAX_CAUSE = 600  # characters


def main_tables(found: Found) -> list[ReportTable]:
    study = Study(found.runs)
    results = [scores.results_table(study)] if study.runs else []
    searches = [best_trials(found.place(folder), trials) for folder, trials in found.searches.items()]
    return [*results, *searches, *_problem_tables(found, found.problems)]


def whole_report(found: Found, texts: bool) -> Report:
    study = Study(found.runs)
    answers, leads = scores.answers_and_leads(study)
    results: list[Element] = []
    if study.runs:
        table = scores.results_table(study)
        table.note += " A column's best is in bold." * any(cell.strong for row in table.rows for cell in row)
        results = [table, *scores.seed_pictures(study), *[leads] * bool(leads.rows)]
        results += [scores.macro_f1_table(study), *scores.further_tables(study)]
    searches = [search_blocks(found.place(folder), trials) for folder, trials in found.searches.items()]
    differences = [block for column in study.columns for block in difference_blocks(study, column, texts)]
    sections = [
        Section("Results", results),
        Section("Search", [block for blocks in searches for block in blocks]),
        Section("Noise", noise_blocks(study)),
        Section("Where models differ", differences),
        Section("Datasets", [datasets_table(study)] if study.runs else []),
        Section("Cost", cost_tables(study)),
        Section("Training", learning_curves(study)),
        *(_best_run_section(found, study, dataset, texts) for dataset in study.datasets),
    ]
    problems = found.problems + _run_problems(found, study)  # last, as damage shows only when a file is read
    sections.insert(2, Section("Problems", _problem_tables(found, problems)))

    counts = {"run": len(study.runs), "model": len(study.styles), "dataset": len(study.datasets)}
    counts["trial"] = sum(map(len, found.searches.values()))
    summary = [counted(count, noun) for noun, count in counts.items() if count]
    summary += [f"{count} {status}" for status, count in Counter(one.status for one in problems).items()]
    return Report(found.root.name, ", ".join(summary), answers, sections)


def _best_run_section(found: Found, study: Study, dataset: str, texts: bool) -> Section:
    """Details of the best run on validation: choosing by test score would bias them."""
    columns = [column for column in study.columns if column.dataset == dataset]
    groups = {run: group for column in columns for group in column.contenders for run in group.runs}
    run = max(groups, key=lambda run: run.validation)
    blocks: list[Element] = [
        f"The best run on validation is {groups[run].label}, seed {run.seed}. "
        f"Its {run.measure} is {run.score:.2%}{scores.within(Group([run], {}), run.key)}, and its folder is "
        f"{found.place(run.folder)}."
    ]
    if scored := run.scored(groups[run].label, dataset, texts):
        blocks += coverage_blocks(scored, recorded_targets(run.metrics), study.styles[run.model])
        blocks += mistake_tables(scored)
    else:
        blocks.append(f"Its {run_folder.PREDICTIONS} is missing or damaged, so its mistakes cannot be shown.")
    # The winner may have no topics while another model has.
    if with_topics := [run for run in groups if (run.folder / run_folder.TOPICS_PICTURE).is_file()]:
        run = max(with_topics, key=lambda run: run.validation)
        blocks += topic_blocks(run, groups[run].label, dataset)
    return Section(f"A close look at {dataset}", blocks)


def _run_problems(found: Found, study: Study) -> list[Problem]:
    repeats = [
        Problem(
            run.folder,
            run.record.name,
            "repeated",
            f"{found.place(kept.folder)} is the same run, and counts.",
        )
        for run, kept in study.repeats.items()
    ]
    damaged = [
        Problem(run.folder, run.record.name, "damaged", cause) for run in study.runs for cause in run.damage
    ]
    return damaged + repeats


def _problem_tables(found: Found, problems: list[Problem]) -> list[ReportTable]:
    rows = [
        [
            Cell(problem.name, found.place(problem.folder))
            if problem.name
            else Cell(found.place(problem.folder)),
            *words(problem.status, problem.cause[:MAX_CAUSE] + "…" * (len(problem.cause) > MAX_CAUSE)),
        ]
        for problem in problems
    ]
    return [ReportTable("Problems", words("Run", "Status", "Cause"), rows)] if rows else []
