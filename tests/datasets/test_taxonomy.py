from pathlib import Path

import pytest

from lexigraph.core.errors import UserError
from lexigraph.core.storage.archive import fingerprint
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.config.settings import is_location_key

TABLE = "text,label\nsteel pan,Pans\nclaw hammer,Tools\nwok,Pnas\nmop,\nskillet,Pnas\n"


def dataset(taxonomy, *overrides, table=TABLE):
    Path("shop.csv").write_text(table)
    Path("classes.csv").write_text(taxonomy)
    return wiring.dataset(
        compose_settings(
            ["dataset=table", "dataset.path=shop.csv", "dataset.taxonomy=classes.csv", *overrides]
        )
    )


def test_a_label_outside_the_list_is_kept_and_reported():
    corpus = dataset("Label,Description\nTools,\nPans,to fry in\n\nMops,for floors\nMops,wet\n").read()
    assert corpus.taxonomy == {"Mops": "for floors wet", "Pans": "to fry in", "Tools": ""}
    assert corpus.labels == ["Pans", "Tools", "Pnas", "", "Pnas"]
    assert corpus.notes == [
        "classes.csv: no row is labelled with 1 of its 3 classes. They are sought by name.",
        "shop.csv: kept 1 label that classes.csv does not list: 'Pnas' in rows 4, 6 (nearest: 'Pans').",
    ]


def test_a_listed_class_takes_the_spelling_of_the_table():
    table = "text,kind\na,Pans\nb,1\nc,Caf\u00e9\n"
    listed = "kind\npans\n1.0\nCafe\u0301\n"
    corpus = dataset(
        listed, "dataset.label_column=kind", "dataset.ignore_label_case=true", table=table
    ).read()
    assert (set(corpus.taxonomy), corpus.notes) == ({"Pans", "1", "Caf\u00e9"}, [])
    assert "pans" in dataset(listed, "dataset.label_column=kind", table=table).read().taxonomy


def test_it_is_one_of_the_files_of_the_dataset():
    first = dataset("label\nPans\nTools\n")
    assert [file.name for file in first.files()] == ["shop.csv", "classes.csv"]
    assert is_location_key("dataset.taxonomy")
    corpus, other = first.read(), dataset("label,description\nPans,to fry in\nTools,\n").read()
    assert (corpus.notes, corpus.labels) == (other.notes, other.labels)
    assert fingerprint(corpus) != fingerprint(other)
    assert "taxonomy" not in dataset("", "dataset.taxonomy=null").read().stored_settings()


@pytest.mark.parametrize(
    ("taxonomy", "overrides", "message"),
    [
        ("name,about\nPans,x\n", [], "classes.csv .*'label'"),
        ("label,description\n", [], "lists no class"),
        ("label,description\nPans,\n,for floors\n", [], "row 3: there is a description and no label"),
        ("label\nPans\n", ["dataset.label_separator='|'"], "needs one label a row"),
        ("", ["dataset.taxonomy=shop.csv"], "is the table itself"),
        ("", ["dataset.taxonomy=absent.csv"], "absent.csv"),
    ],
)
def test_a_bad_taxonomy_is_refused(taxonomy, overrides, message):
    with pytest.raises(UserError, match=message):
        dataset(taxonomy, *overrides).read()
