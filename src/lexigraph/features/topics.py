"""What a run's topics are about, and which classes they go with."""

import warnings
from pathlib import Path

import numpy as np

from lexigraph.core.part_files import TOPICS, TOPICS_PICTURE
from lexigraph.stages import Results
from lexigraph.tables.writing import write_table

WORDS_DRAWN, MAX_DRAWN = 5, 40


def write_topics(folder: Path, topic_shares: np.ndarray, words: list[list[str]], results: Results) -> None:
    """`topic_shares` is documents × topics. Only training labels are used."""
    from matplotlib.figure import Figure

    task = results.task
    members = task.label_matrix(results.train_labels)
    sizes = members.sum(0)
    shares = (members.T @ topic_shares).T / np.maximum(sizes, 1)  # topics × classes
    write_table(
        folder / TOPICS,
        {
            "topic": np.arange(len(words)),
            "words": [" ".join(topic) for topic in words],
            "class": [task.classes[place] for place in shares.argmax(1)],
            "share_in_class": shares.max(1),
        },
    )

    # The largest classes and the topics that matter most to them, ordered so that matches form a diagonal.
    classes = np.argsort(-sizes, kind="stable")[:MAX_DRAWN]
    topics = np.argsort(-shares[:, classes].max(1), kind="stable")[:MAX_DRAWN]
    topics = topics[np.argsort(shares[topics][:, classes].argmax(1), kind="stable")]
    figure = Figure((6 + 0.25 * len(classes), 3 + 0.25 * len(topics)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares[topics][:, classes], cmap="Blues", aspect="auto", vmin=0)
    class_names = [task.classes[place] for place in classes]
    class_names = [name if len(name) <= 30 else f"…{name[-29:]}" for name in class_names]
    topic_names = [f"{' '.join(words[topic][:WORDS_DRAWN])[:45]}  {topic}" for topic in topics]
    axes.set_xticks(
        range(len(classes)), class_names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False
    )
    axes.set_yticks(range(len(topics)), topic_names, parse_math=False)
    axes.set_title("Topics by class")
    figure.colorbar(image, label="mean share in the class's training texts")
    with warnings.catch_warnings(action="ignore"):  # glyphs that the font lacks; the table has them
        figure.savefig(folder / TOPICS_PICTURE, dpi=110)
