"""Skip-gram with subwords and negative sampling, a window at a time (Ji et al. 2016, pWord2Vec).

A word's subwords are averaged and updated once for its whole window, whose words share their negatives.
gensim does both for each pair of words, which takes several times as long.
"""

import numpy as np

from lexigraph.ops.compiled import vectorised

WINDOW, NEGATIVES = 5, 10
RATE = 0.05
LIMIT = np.float32(12)  # of a score, beyond which its sigmoid is flat


@vectorised
def train(
    texts: tuple[np.ndarray, np.ndarray],
    order: np.ndarray,
    subwords: tuple[np.ndarray, np.ndarray],
    kept_shares: np.ndarray,
    noise: np.ndarray,
    vectors: np.ndarray,
    seed: int,
) -> None:
    """Changes `vectors` in place. `texts` and `subwords` are starts and ids; `noise` lists words to draw."""
    (starts, words), (subword_starts, buckets), width = texts, subwords, vectors.shape[1]
    np.random.seed(seed)  # Numba's own generator, of this thread
    contexts, text = (
        np.zeros((len(kept_shares), width), np.float32),
        np.empty(np.diff(starts).max(), np.int32),
    )
    mean, gradient, drawn = np.empty(width, np.float32), np.empty(width, np.float32), 0
    for turn, row in enumerate(order):
        rate, length = np.float32(RATE * (1 - turn / len(order))), 0
        for place in range(starts[row], starts[row + 1]):
            text[length] = words[place]
            length += np.random.random() < kept_shares[words[place]]
        for centre in range(length if length > 1 else 0):
            first, last = subword_starts[text[centre]], subword_starts[text[centre] + 1]
            for column in range(width):
                mean[column] = gradient[column] = 0
            for entry in range(first, last):
                bucket, share = buckets[entry], np.float32(1 / (last - first))
                for column in range(width):
                    mean[column] += share * vectors[bucket, column]
            reach = 1 + int(np.random.random() * WINDOW)
            left, right = max(centre - reach, 0), min(centre + reach + 1, length)
            for place in range(left, right + NEGATIVES):
                if place == centre:
                    continue
                near, drawn = place < right, drawn + 1 if drawn + 1 < len(noise) else 0
                word, score = text[place] if near else noise[drawn], np.float32(0)
                for column in range(width):
                    score += mean[column] * contexts[word, column]
                step = rate * (
                    np.float32(near)
                    - np.float32(1) / (np.float32(1) + np.exp(-min(max(score, -LIMIT), LIMIT)))
                )
                step *= np.float32(
                    1 if near else 5 * (right - left - 1) / NEGATIVES
                )  # as if five for each pair
                for column in range(width):
                    gradient[column] += step * contexts[word, column]
                    contexts[word, column] += step * mean[column]
            for entry in range(first, last):
                bucket = buckets[entry]
                for column in range(width):
                    vectors[bucket, column] += gradient[column]
