import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from lexigraph.core.errors import UserError
from lexigraph.experiments.config.compose import override


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"unit price (net)": "a,b", "c:d": [1, None, True]},
        [{"_target_": "my.Callback", "at": {"lr": 1e-3}}],
    ],
)
def test_hydra_reads_a_mapping_back(value):
    assert OverridesParser.create().parse_override(override("key", value)).value() == value


def test_a_key_that_hydra_cannot_read_is_named():
    with pytest.raises(UserError, match="'é'"):
        override("key", {"é": 1})
