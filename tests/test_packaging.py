import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(path.parent.relative_to(ROOT / "src").parts) for path in (ROOT / "src").glob("*/**/*.py")
    }
    assert set(listed) == found | {"lexigraph.conf"}


@pytest.mark.slow
def test_the_wheel_holds_every_module_config_and_template(tmp_path):
    for name in ("src", "conf"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, name)
    expected = {path.relative_to("src").as_posix() for path in Path("src").glob("*/**/*") if path.is_file()}
    expected |= {f"lexigraph/{path.as_posix()}" for path in Path("conf").rglob("*") if path.is_file()}
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "."],
        check=True,
    )
    assert expected <= set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
