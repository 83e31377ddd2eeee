"""Labels that look wrong. A learner that scores labelled rows out of fold can dispute their labels."""

import numpy as np

SUREST = 0.2  # the share of rows on which the model is taken to be right, so that its misses are the labels'
FEWEST_SUREST, LEAST_CONFIDENCE = 30, 0.7
USUAL_SLIPS, USUAL_ROWS = 0.03, 20  # what is assumed, and how many sure rows outweigh it
LIKE_THE_MODEL = 0.5  # the share of wrong labels that are near misses, and not just any class


def chances_wrong(
    confidence: np.ndarray, right: np.ndarray, loss: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """By Bayes' rule: the chance of getting this label by a slip, over that of getting it at all.

    `loss` is minus the log of the label's probability, and `shares` is how common each row's label is.
    """
    surest = np.argsort(-confidence, kind="stable")[: max(int(SUREST * len(right)), FEWEST_SUREST)]
    surest = surest[confidence[surest] >= LEAST_CONFIDENCE]
    slips = (np.sum(~right[surest]) + USUAL_SLIPS * USUAL_ROWS) / (len(surest) + USUAL_ROWS)
    any_class = shares * np.exp(loss.astype(np.float64))
    near_miss = np.where(right, 0, 1 / np.maximum(1 - confidence, 1e-6))
    ratio = slips * ((1 - LIKE_THE_MODEL) * any_class + LIKE_THE_MODEL * near_miss)
    # A soft cap at 1. And a model that knows no better class has no case against a label.
    return np.minimum(np.tanh(ratio), confidence).astype(np.float32)
