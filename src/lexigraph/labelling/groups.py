"""Kinds of rows that no label covers yet, found by their words.

A term is a word, or a pair of words. It marks a group when its rows are more doubtful and less often labelled
than chance explains, and are one another's nearest rows. Scattered odd rows share no such term, and a brand's
rows are no more doubtful than others. Groups whose rows are each other's neighbours are then joined.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtr, log_ndtr

from lexigraph.corpus import Corpus
from lexigraph.features.tfidf import smoothed_idf
from lexigraph.labelling.wording import LONGEST_TEXT, WORDS, labelled_rows
from lexigraph.ops.neighbours import nearest_rows
from lexigraph.ops.products import scaled_unit_rows
from lexigraph.ops.rows import row_shares
from lexigraph.text.copies import copy_keys
from lexigraph.text.tokens import Tokens
from lexigraph.text.unicode import folded

FEWEST_TEXTS = 8  # distinct ones, in a group
LEAST_LEAD = 0.65  # the chance that one of its rows is more doubtful than one outside it
MOST_LABELLED = 0.25  # of the labels that so many rows have elsewhere in the table
MOST_CHANCE = 0.05  # of so few labels; where labels are scarce, any small brand lacks one
FALSE_ALARMS = 0.001  # expected, over all terms

NEIGHBOURS = 6
LEAST_SHARED = 0.1  # of the neighbours of a group's rows, that are in another, for the two to be joined
LEAST_INSIDE = 0.5  # of them, that are in the group
# Fewer will do where the lack of labels is no accident, since chance would have given the group this many.
LEAST_INSIDE_UNLABELLED, LABELS_DUE = 0.3, 10

NAME_TERMS = 3
LEAST_TELLING = 0.25  # the share of a group that has a term, times the share of the term's rows that it has
PAIR_BONUS = 1.25  # "body wash" says more than "wash", and two Chinese characters more than one


@dataclass(frozen=True)
class Group:
    words: list[str]  # the most telling first
    rows: np.ndarray  # unlabelled, the most doubtful first

    @property
    def name(self) -> str:
        return ", ".join(self.words)


def unfamiliar_groups(corpus: Corpus, unfamiliar: np.ndarray, confidence: np.ndarray) -> list[Group]:
    """Groups of unlabelled rows that look like a missing category, largest first. No row is in two.

    Both arrays have an entry for every row, since the labelled rows' confidence shows what is usual.
    A group can hold rows that are merely doubtful, and scattered unfamiliar rows are in none.
    """
    labelled = labelled_rows(corpus)
    order = np.argsort(~labelled, kind="stable")  # so a text counts as labelled if any copy is
    _, firsts, text_of = np.unique(copy_keys(corpus.texts)[order], return_index=True, return_inverse=True)
    texts, doubt = order[firsts], np.where(unfamiliar & ~labelled, 2, 1) - confidence
    if np.count_nonzero(~labelled[texts]) < FEWEST_TEXTS:
        return []
    terms = Tokens.of(_terms(corpus.texts[row]) for row in texts.tolist())
    has = terms.counts().sign()
    totals = has.sum(0)
    numbers = _marked(csr_array(has.T), labelled[texts], _quantiles(doubt[texts]))
    if numbers.max() < 0:
        return []
    numbers = _joined(
        numbers, scaled_unit_rows(has, smoothed_idf(totals, len(texts))), labelled[texts].mean()
    )
    groups, by_row = [], numbers[text_of]
    for number in np.unique(numbers[numbers >= 0]):
        rows, words = order[by_row == number], _name(has[numbers == number], totals, terms.words)
        groups.append(Group(words, rows[np.argsort(-doubt[rows], kind="stable")]))
    return sorted(groups, key=lambda group: -len(group.rows))


def _terms(text: str) -> list[str]:
    """A bare number names nothing, and punctuation ends a pair."""
    text = folded(text[:LONGEST_TEXT])
    words = WORDS.split(text)
    pairs = [pair for pair in map(" ".join, pairwise(words)) if pair in text]
    return [word for word in words if not word.isdigit()] + pairs


def _quantiles(values: np.ndarray) -> np.ndarray:
    """Equal values share their middle one."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[places] / len(values)


def _marked(rows_of: csr_array, labelled: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """For each text, the term that claims it, or -1. `rows_of` is terms × texts."""
    free, claims, share = ~labelled, np.full(len(labelled), -1), labelled.mean()
    common = np.flatnonzero(rows_of @ free >= FEWEST_TEXTS)
    labels, least = rows_of @ labelled, np.log(max(len(common), 1) / FALSE_ALARMS)

    def surprise(terms: np.ndarray) -> np.ndarray:
        """-ln of the chance of such doubt, by a rank-sum test, and of so few labels."""
        rows, given = rows_of[terms], labels[terms].astype(int)
        sizes = (rows @ free).astype(int)
        others = np.maximum(len(free) - sizes, 1) / len(free)
        leads = (rows @ (ranks * free) / np.maximum(sizes, 1) - 0.5) / others
        possible = (sizes >= FEWEST_TEXTS) & (0.5 + leads >= LEAST_LEAD)
        possible &= given <= MOST_LABELLED * share * (sizes + given)
        few_labels = np.log(np.maximum(bdtr(given, sizes + given, share), 1e-300))
        possible &= few_labels <= np.log(MOST_CHANCE)
        return -(log_ndtr(-leads * np.sqrt(12 * sizes * others)) + few_labels) * possible

    first = surprise(common)
    for term in common[np.argsort(-first, kind="stable")[: np.count_nonzero(first >= least)]]:
        if surprise(term[None])[0] >= least:  # still, without the rows that others have claimed
            rows = rows_of[[term]].indices
            claims[rows[free[rows]]], free[rows] = term, False
    return claims


def _joined(claims: np.ndarray, vectors: csr_array, labelled_share: float) -> np.ndarray:
    """Each text's group, or -1, once neighbouring groups are one and scattered ones are gone."""
    members = np.flatnonzero(claims >= 0)
    groups = np.unique(claims[members], return_inverse=True)[1]
    belongs = csr_array((np.ones(len(members)), (members, groups)), (len(claims), groups.max() + 1))
    near = nearest_rows(vectors[members], vectors, NEIGHBOURS + 1).sign().tocoo()
    near.data *= near.col != members[near.row]
    shares = row_shares(csr_array(belongs[members].T @ near)) @ belongs  # groups × groups
    joined = connected_components(shares >= LEAST_SHARED, directed=False)[1]
    inside = shares.tocoo()
    inside = np.bincount(inside.row, inside.data * (joined[inside.row] == joined[inside.col]), len(joined))
    least = np.where(labelled_share * belongs.sum(0) >= LABELS_DUE, LEAST_INSIDE_UNLABELLED, LEAST_INSIDE)
    numbers = np.full(len(claims), -1)
    numbers[members] = np.where(inside >= least, joined, -1)[groups]
    return numbers


def _name(has: csr_array, totals: np.ndarray, terms: list[str]) -> list[str]:
    """The terms that most of the group has and few other rows do, without a word twice."""
    found, counts = np.unique(has.indices, return_counts=True)
    telling = counts**2 / (has.shape[0] * totals[found])
    telling *= [PAIR_BONUS ** ((" " in terms[term]) + (len(terms[term]) > 1)) for term in found]
    name: list[str] = []
    for place in np.argsort(-telling, kind="stable"):
        if len(name) == NAME_TERMS or (name and telling[place] < LEAST_TELLING):
            break
        term = terms[found[place]]
        if not any(_overlap(term, other) for other in name):
            name.append(term)
    return name


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one or not set(one.split()).isdisjoint(other.split())
