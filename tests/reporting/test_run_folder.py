"""A run's folder is wholly the old run or wholly the new."""

import itertools
import json
import os
import shutil
import threading
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from lexigraph.reporting.claim import claimed
from lexigraph.reporting.run_folder import Record
from lexigraph.reporting.swap import swapping
from running import QUICK, files_under, json_of

MINE = {"notes.txt": b"mine", "model/.DS_Store": b"finder"}
OLD = {"metrics.json": b"1", "noise.csv": b"1", "model/parts.json": b"1", ".hydra/config.yaml": b"1"}
NEW = {"metrics.json": b"2", "topics.csv": b"2", "model/parts.json": b"2", ".hydra/config.yaml": b"2"}
WRITES = ("rename", "replace", "link", "symlink", "unlink", "mkdir", "rmdir")


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def swap(folder):
    with swapping(folder, ["metrics.json", "noise.csv", "topics.csv"]) as fresh:
        fill(fresh, NEW)


def swap_with(hook, folder, links):
    """Calls `hook` before each change to the disk."""

    def hooked(name, call):
        def write(*arguments, **options):
            hook()
            if name == "symlink" and not links:
                raise PermissionError
            return call(*arguments, **options)

        return write

    with pytest.MonkeyPatch.context() as patch:
        for name in WRITES:
            patch.setattr(os, name, hooked(name, getattr(os, name)))
        swap(folder)


@pytest.mark.parametrize("old", [OLD, {}], ids=["rerun", "first"])
@pytest.mark.parametrize("links", [True, False], ids=["links", "no links"])
def test_a_kill_at_any_step_leaves_one_whole_run(old, links):
    folder, remains, copying = Path("run"), [], threading.Lock()
    fill(folder, old | MINE)

    def keep_what_a_kill_would_leave():
        if copying.acquire(blocking=False):
            remains.append(shutil.copytree(folder, Path(f"killed{len(remains)}"), symlinks=True))
            copying.release()

    swap_with(keep_what_a_kill_would_leave, folder, links)
    assert files_under(folder) == NEW | MINE
    assert {path.name for path in folder.glob(".*")} == {".hydra"}

    whole, ends = [old | MINE, NEW | MINE], set()
    for remnant in remains:
        found = files_under(remnant)
        assert found in whole or (not links and "metrics.json" not in found)
        with claimed(remnant):
            ends.add(whole.index(files_under(remnant)))
        assert not any(path.is_symlink() for path in remnant.rglob("*"))
    assert ends == {0, 1}


@pytest.mark.parametrize("links", [True, False], ids=["links", "no links"])
def test_an_interrupt_at_any_step_leaves_one_whole_run(links):
    for step in itertools.count():
        fill(folder := Path(f"run{step}"), OLD | MINE)

        def interrupt(steps=itertools.count(-step)):  # noqa: B008
            if next(steps) == 0:
                raise KeyboardInterrupt

        try:
            swap_with(interrupt, folder, links)
            break
        except KeyboardInterrupt:
            with claimed(folder):
                assert files_under(folder) in [OLD | MINE, NEW | MINE]
    assert step > 10


@pytest.mark.slow
def test_a_rerun_replaces_all_of_the_run_or_none_and_keeps_other_files(lexigraph, store, monkeypatch):
    lexigraph("run", *QUICK, "noise=typos", "hydra.run.dir=run")
    fill(Path("run"), MINE)
    before = files_under("run")
    assert {"noise.csv", ".hydra/config.yaml", ".hydra/hydra.yaml"} <= before.keys()

    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("lexigraph.experiments.run.write_table", full_disk)
        with pytest.raises(SystemExit, match="disk is full"):
            lexigraph("run", *QUICK, "seed=1", "hydra.run.dir=run")
    with pytest.raises(SystemExit, match="not a setting"):
        lexigraph("run", *QUICK, "+sede=1", "hydra.run.dir=run")
    assert files_under("run") == before

    lexigraph("run", *QUICK, "seed=1", "hydra.run.dir=run")
    after = files_under("run")
    assert before.keys() - after.keys() == {"noise.csv"}
    assert {name for name in after if after[name] == before[name]} == MINE.keys()
    assert OmegaConf.load("run/.hydra/config.yaml").seed == json_of("run/run.json")["config"]["seed"] == 1
    assert list(OmegaConf.load("run/.hydra/overrides.yaml")) == [*QUICK, "seed=1"]


def test_a_run_into_a_busy_folder_is_refused_and_writes_nothing(lexigraph):
    with claimed(Path("run")), pytest.raises(SystemExit, match=r"Another run .* is running in .*run"):
        lexigraph("run", *QUICK, "hydra.run.dir=run")
    assert files_under("run") == {}


@pytest.mark.parametrize(("setting", "folders"), [("null", []), ("configs", ["configs"])])
def test_hydras_output_subdir_is_obeyed(lexigraph, setting, folders):
    with pytest.raises(SystemExit, match="not a setting"):
        lexigraph("run", "+sede=1", f"hydra.output_subdir={setting}", "hydra.run.dir=run")
    assert [path.parent.name for path in Path("run").glob("*/config.yaml")] == folders


def test_a_record_with_nan_in_its_config_is_strict_json(tmp_path):
    config = {"dataset": {"missing_labels": [None, float("nan"), -1]}}
    Record("run", {}, [], config=config).write(tmp_path, "finished")
    written = json.loads((tmp_path / "run.json").read_text(), parse_constant=pytest.fail)
    assert written["config"] == {"dataset": {"missing_labels": [None, "NaN", -1]}}
