import math

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lexigraph.columns.numbers import parse_number, thousands_mark


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("12", 12),
        ("-.5", -0.5),
        ("+3", 3),
        ("1e-05", 1e-5),
        ("$1,299.00", 1299),
        ("1.299,50 €", 1299.5),
        ("1 299,5 руб.", 1299.5),
        ("CHF 1'299.50", 1299.5),
        ("₹1,23,456", 123456),
        ("R$ 4,99", 4.99),
        ("1,250", 1250),
        ("0,250", 0.25),
        ("1.250", 1.25),
        ("1.250.000", 1250000),
        ("(5.00)", -5),
        ("$-5", -5),
        ("12 kg", 12),
        ("15%", 15),
        ("$5.00 - $9.99", 5),
    ],
)
def test_numbers(cell, expected):
    assert parse_number(cell) == expected


@pytest.mark.parametrize(
    "cell", ["", "free", "inf", "1e999", "9" * 400, "AB1234", "2020-01-05", "5.1.2020", "1,2,3", "3 x 4", "²"]
)
def test_cells_without_a_number(cell):
    assert math.isnan(parse_number(cell))


def test_the_clear_cells_of_a_column_settle_the_others():
    assert parse_number("1.250", thousands_mark(["1.250", "4,99"])) == 1250
    assert parse_number("1,250", thousands_mark(["1,250", "4.99"])) == 1250
    weights = thousands_mark(["1,250", "0,75"])
    assert parse_number("1,250", weights) == parse_number("1.250", weights) == 1.25


@seed(0)
@settings(max_examples=300, database=None, deadline=None)
@given(
    units=st.integers(0, 10**12),
    decimals=st.integers(0, 4),
    sign=st.sampled_from(["", "-", "\u2212"]),
    marks=st.sampled_from(
        [(",", "."), (".", ","), (" ", ","), ("\xa0", ","), ("'", "."), ("", "."), ("", ",")]
    ),
    form=st.sampled_from(["{}", "${}", "{} €", "£ {}", "USD {}", "{} zł", "{}kg"]),
)
def test_a_written_number_is_read_back(units, decimals, sign, marks, form):
    def written(number, decimals):
        return form.format(f"{number:,.{decimals}f}".translate({ord(","): marks[0], ord("."): marks[1]}))

    number = units / 10**decimals
    cell = sign + written(number, decimals)
    assert parse_number(cell, thousands_mark([cell, written(1234.5, 2)])) == (-number if sign else number)


@seed(0)
@settings(max_examples=500, database=None, deadline=None)
@given(st.text("0123456789.,' -+e$(", max_size=12) | st.text(max_size=12), st.sampled_from([",", ".", ""]))
def test_any_cell_is_a_finite_number_or_a_gap(cell, thousands):
    assert not math.isinf(parse_number(cell, thousands))
