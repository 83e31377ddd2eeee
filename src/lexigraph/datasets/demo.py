"""Synthetic datasets that need no files: a product catalogue, and search queries with purchases."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from lexigraph.corpus import Corpus, Relation
from lexigraph.datasets.base import Dataset
from lexigraph.datasets.demo_file import SYNTHETIC_PREFIX, write_metadata
from lexigraph.datasets.demo_links import draw_links, draw_purchases, link_count
from lexigraph.datasets.demo_text import category_paths, draw_classes, draw_texts, swap_with_siblings
from lexigraph.parts import Count, Seed

AtLeastTwo = Annotated[int, msgspec.Meta(ge=2)]

MISFILED = 0.1  # rows whose text and relations follow a sibling class: no model can be perfect


class Demo(Dataset, kind="dataset/demo"):
    rows: AtLeastTwo
    classes: AtLeastTwo
    links: Count | None
    seed: Seed
    write_to: str | None

    def files(self) -> list[Path]:
        # Written here because `read` is skipped when the corpus is cached.
        if self.write_to:
            write_metadata(self.read(), Path(self.write_to).expanduser(), self.seed)
        return []

    def read(self) -> Corpus:
        rng = np.random.default_rng(self.seed)
        labels = draw_classes(rng, self.rows, self.classes)
        topics = swap_with_siblings(rng, labels, self.classes, MISFILED)
        links = link_count(self.rows, self.links)
        titles = draw_texts(
            rng,
            swap_with_siblings(rng, topics, self.classes, 0.15),  # misleading titles, which links can correct
            self.classes,
            lengths=3 + rng.poisson(7, self.rows),
            common_words=2000 + self.rows * 2 // 3,
            topical=0.4,
        )
        ids = [f"{SYNTHETIC_PREFIX}{row:07}" for row in range(self.rows)]
        return Corpus(
            ids=ids,
            texts=[title.title() for title in titles],
            labels=category_paths(labels, self.classes),
            links={"also_viewed": Relation.of_links(ids, *draw_links(rng, topics, self.classes, links))},
            synthetic=True,
        )


class DemoQueries(Dataset, kind="dataset/demo_queries"):
    rows: AtLeastTwo
    classes: AtLeastTwo
    seed: Seed

    def read(self) -> Corpus:
        rng = np.random.default_rng(self.seed)
        labels = draw_classes(rng, self.rows, self.classes)
        topics = swap_with_siblings(rng, labels, self.classes, MISFILED)
        queries = draw_texts(
            rng,
            topics,
            self.classes,
            lengths=1 + rng.poisson(2.4, self.rows),
            common_words=200 + self.rows // 20,
            topical=0.7,
            misspelt=0.12,
        )
        return Corpus(
            ids=[f"query{row}" for row in range(self.rows)],
            texts=queries,
            labels=category_paths(labels, self.classes),
            interactions=draw_purchases(rng, topics, self.classes),
            synthetic=True,
        )
