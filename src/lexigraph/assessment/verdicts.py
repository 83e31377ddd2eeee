"""Whether the confidence and a target still hold on some rows, in plain words."""

from dataclasses import dataclass

import pandas as pd

from lexigraph.assessment.assessment import accepted_at, accuracy_of, outcome_of
from lexigraph.experiments.summary import score_text

SMALL_GAP = 0.02  # between confidence and accuracy: not worth a warning, however certain
# A promise is confirmed only by an interval that rules out a miss of this size.
CONFIDENCE_MISS, TARGET_MISS = 0.1, 0.05


@dataclass(frozen=True)
class Verdict:
    headline: str
    evidence: str
    figure: float | None  # the mean confidence, or the accuracy of the accepted rows
    broken: bool

    def __str__(self) -> str:
        return f"{self.headline}. {self.evidence}"


def confidence_verdict(rows: pd.DataFrame) -> Verdict:
    scores, stated = accuracy_of(rows), float(rows["confidence"].mean())
    accuracy, low, high = scores.values()
    too_high = stated > max(high, accuracy + SMALL_GAP)
    if too_high:
        headline = "Its confidence is too high"
    elif stated < min(low, accuracy - SMALL_GAP):
        headline = "Its confidence is too low"
    elif max(stated - low, high - stated) > CONFIDENCE_MISS:
        headline = "Too few rows to judge its confidence"
    else:
        headline = "Its confidence holds"
    evidence = f"It expects {stated:.1%} to be right, and {score_text(scores, 'accuracy', 1)} are."
    return Verdict(headline, evidence, stated, too_high)


def target_verdict(rows: pd.DataFrame, target: float) -> Verdict:
    name, outcome = f"{100 * target:g}% target", outcome_of(rows, target)
    if "accuracy" not in outcome:
        return Verdict(f"The {name} accepts no row", "All would be left for review.", None, False)
    if missed := outcome["accuracy_high"] < target:
        headline = f"The {name} is missed"
    elif outcome["accuracy_low"] < target - TARGET_MISS:
        headline = f"Too few accepted rows to judge the {name}"
    elif outcome["accuracy"] < target:
        headline = f"The {name} is within chance of holding"
    else:
        headline = f"The {name} holds"
    evidence = (
        f"It accepts {rows[accepted_at(target)].sum():,} of {len(rows):,} rows, "
        f"and {score_text(outcome, 'accuracy', 1)} of those are right."
    )
    return Verdict(headline, evidence, outcome["accuracy"], missed)
