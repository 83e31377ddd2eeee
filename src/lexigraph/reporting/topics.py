"""What a run's topics are about, and which classes they go with."""

import warnings
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from lexigraph.evaluation import Evaluation
from lexigraph.features.base import Features
from lexigraph.reporting import run_folder
from lexigraph.tables.writing import write_table

WORDS_DRAWN, MOST_DRAWN = 5, 40


def write_topics(folder: Path, features: Features, evaluation: Evaluation) -> None:
    """Only training labels are used."""
    task, present = evaluation.pipeline.task, evaluation.present
    train = evaluation.split.names[present] == "train"
    members = task.indicators(
        torch.from_numpy(task.encode(evaluation.labels[present][train].tolist()))
    ).numpy()
    sizes = members.sum(0)
    # Not the features of `inputs`: those may be noised, or from before a refit.
    by_row = features.transform(evaluation.inputs.documents)[train]
    shares, words = by_row.T @ members / np.maximum(sizes, 1), features.top_words  # topics × classes
    write_table(
        folder / run_folder.TOPICS,
        {
            "topic": np.arange(len(words)),
            "words": [" ".join(topic) for topic in words],
            "class": [task.classes[place] for place in shares.argmax(1)],
            "share_in_class": shares.max(1),
        },
    )

    # The largest classes and the topics that matter most to them, ordered so that matches form a diagonal.
    classes = np.argsort(-sizes, kind="stable")[:MOST_DRAWN]
    topics = np.argsort(-shares[:, classes].max(1), kind="stable")[:MOST_DRAWN]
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
        figure.savefig(folder / run_folder.TOPICS_PICTURE, dpi=110)
