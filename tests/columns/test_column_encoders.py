import numpy as np
import pytest
from numpy.testing import assert_allclose

from lexigraph.columns.encoders import Category, Code, Number, Text
from lexigraph.columns.kinds import ENCODERS, encoder_for
from lexigraph.core.storage import archive
from lexigraph.datasets.table_columns import KINDS

RANDOM = np.random.default_rng(0)
CELLS = {
    Number: [f"${price:,.2f}" for price in RANDOM.lognormal(5, 2, 300)],
    Category: RANDOM.choice(["Acme", "ACME", "Smith & Co", "Bosch"], 300).tolist(),
    Code: [f"{maker}{RANDOM.integers(10**5, 10**6)}" for maker in ["4601234", "0123456"] * 150],
    Text: [" ".join(RANDOM.choice(["steel", "pan", "with", "glass", "lid"], 6)) for _ in range(300)],
}


def similarities(encoder, cells):
    block = encoder.transform(cells).toarray()
    return block[1:] @ block[0]


@pytest.mark.parametrize("kind", CELLS)
def test_every_kind_keeps_the_contract(kind, tmp_path):
    cells, encoder = ["", "N/A", *CELLS[kind]], kind()
    block = encoder.fit(cells)
    assert (block.dtype, block.indices.dtype, block.indptr.dtype) == (np.float32, np.int32, np.int32)
    assert block.data.min() > 0
    assert_allclose(np.linalg.norm(block.toarray(), axis=1), [0, 0] + [1] * 300, atol=1e-6)

    archive.write(tmp_path, encoder)
    loaded = archive.read(tmp_path)
    for row in range(6):
        assert_allclose(loaded.transform([cells[row]]).toarray(), block[[row]].toarray(), atol=1e-6)
    assert loaded.transform([]).shape == (0, block.shape[1])
    assert loaded.transform(["~~"]).nnz == 0


def test_each_kind_that_can_be_named_has_an_encoder():
    assert tuple(ENCODERS) == KINDS


def test_a_number_is_shared_between_the_quantiles_around_it():
    encoder = Number()
    encoder.fit(["0", "10", "20", "40", "80"])
    expected = [[0, 0, 3 / 10**0.5, 1 / 10**0.5, 0], [1, 0, 0, 0, 0], [0, 0, 0, 0, 1]]
    assert_allclose(encoder.transform(["25", "-7", "$1,000"]).toarray(), expected, atol=1e-6)


def test_nearer_numbers_are_more_alike():
    encoder = Number()
    encoder.fit(list(map(str, range(1000))))
    alike = similarities(encoder, ["500", "503", "530", "600", "990"])
    assert alike[0] > alike[1] > alike[2] > alike[3] == 0


def test_a_category_has_one_spelling():
    encoder = Category()
    assert (
        encoder.fit(["Smith & Co", "SMITH  & co", "7", "7.0"]).toarray().tolist()
        == [[1, 0]] * 2 + [[0, 1]] * 2
    )


def test_a_code_keeps_the_prefixes_that_two_rows_share():
    encoder = Code()
    encoder.fit(["4601234000011", "4601234990012", "4609999000013", "5001111000014"])
    assert encoder.vocabulary.words == ["46", "460", "4601", "460123", "4601234"]


def test_a_code_is_read_after_the_start_that_all_share():
    encoder = Code()
    encoder.fit(["PRODUCT-NO-AB1", "product-no-AB2", "PRODUCT-NO-XY1", "PRODUCT-NO-XY2"])
    assert_allclose(similarities(encoder, ["PRODUCT-NO-AB7", "PRODUCT-NO-AB8", "PRODUCT-NO-XY7"]), [1, 0])


def test_a_code_that_passed_through_a_number_is_the_same_code():
    encoder = Code()
    encoder.fit(CELLS[Code])
    assert_allclose(similarities(encoder, ["0123456111111", "123456111111", "123456111111.0"]), 1, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        *(("column", cells, kind) for kind, cells in CELLS.items()),
        ("price", ["4,99 €", "", "", "12 €", "N/A", "1.250 €", "7 €", "8 €", "on request"], Number),
        ("pages", ["0", "12", "250", "12"], Number),
        ("shop_id", ["3", "17", "3", "17", "3"], Category),
        ("paid", ["3", "17", "3", "17", "3"], Number),
        ("area", ["02134", "90210", "10001"], Code),
        ("part", ["KIT-001", "KIT-002", "AB1234"], Code),
        ("size", ["S", "M", "XL", "M"], Category),
        ("about", ["不锈钢平底锅带玻璃盖", "无线电钻两块电池"], Text),
    ],
)
def test_inferred_kinds(name, cells, expected):
    assert type(encoder_for(name, cells, None)) is expected
    assert type(encoder_for(name, cells, "text")) is Text
