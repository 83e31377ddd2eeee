"""A logged model's requirements bring in everything that serving it imports."""

import ast
import json
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lexigraph import parts
from lexigraph.experiments.tracking.requirements import requirements

SAVED = Path(__file__).parents[1] / "saved_models" / "v2"
SERVE = """
import json, sys, types
hidden, models = json.loads(sys.argv[1])
sys.modules.update(dict.fromkeys(set(hidden) - set(sys.modules)))  # importing these now fails
import pandas
from lexigraph.inference.serving import Served
for model in models:
    served = Served()
    served.load_context(types.SimpleNamespace(artifacts={"model": model}))
    print(len(served.predict(None, pandas.DataFrame({"text": ["plum", "owl"], "links": [["r1"], []]}))))
"""

providers = cache(metadata.packages_distributions)


@cache
def absent_modules(lines):
    """The modules that are installed here, but would not be by these requirements."""
    brought, waiting = set(), [(Requirement(line).name, "") for line in lines]
    while waiting:
        name, extra = waiting.pop()
        if (key := (canonicalize_name(name), extra)) not in brought:
            brought.add(key)
            for need in map(Requirement, metadata.requires(name) or []):
                if not need.marker or need.marker.evaluate({"extra": extra}):
                    waiting += [(need.name, extra) for extra in ("", *need.extras)]
    names = {"lexigraph", *(name for name, _ in brought)}
    modules = providers().items()
    return {module for module, owners in modules if names.isdisjoint(map(canonicalize_name, owners))}


def imports_of(module):
    for node in ast.walk(ast.parse(Path(sys.modules[module].__file__).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [item.name for item in node.names]
            yield from (name.partition(".")[0] for name in names)


@pytest.mark.slow
def test_every_part_declares_what_its_modules_import():
    for family in parts._HOMES:
        with pytest.raises(ValueError, match="no part of kind"):
            parts.part_class(f"{family}/loads the family")
    for kind, part in parts._classes.items():
        if part.__module__.startswith("lexigraph.") and not kind.startswith("dataset/"):
            Path("parts.json").write_text(json.dumps([{"kind": kind, "settings": {}, "state": {}}]))
            modules = {base.__module__ for base in part.__mro__ if issubclass(base, parts.Part)}
            imported = {name for module in modules for name in imports_of(module)}
            assert imported & absent_modules(tuple(requirements(Path()))) == set(), kind


@pytest.mark.slow
@pytest.mark.parametrize("pretrained", [False, True], ids=["plain", "pretrained"])
def test_models_are_served_with_their_requirements_alone(pretrained):
    if pretrained:
        pytest.importorskip("sentence_transformers")
    trees = sorted(SAVED.rglob("parts.json"))
    others = [
        tree.parent for tree in trees if {"encoder", "transformer"}.isdisjoint(tree.relative_to(SAVED).parts)
    ]
    models = [next((SAVED / "encoder").rglob("parts.json")).parent] if pretrained else others
    hidden = set.union(*(absent_modules(tuple(requirements(model))) for model in models))
    assert {"pytorch_lightning", "hydra"} <= hidden
    assert ("transformers" in hidden) != pretrained
    job = json.dumps([sorted(hidden), list(map(str, models))])
    done = subprocess.run([sys.executable, "-c", SERVE, job], capture_output=True, text=True)
    assert done.stdout.split() == ["2"] * len(models), done.stderr
