"""Where option files are: in lexigraph's conf/, and then in that of each plug-in."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path

from lexigraph.core import plugins
from lexigraph.core.console import log
from lexigraph.core.plugins import Plugin


def _own_folder() -> Path:
    return Path(str(files("lexigraph.conf")))


def _plugin_folders() -> list[tuple[Plugin, Path]]:
    folders = [(plugin, plugin.folder / "conf") for plugin in plugins.installed() if plugin.folder]
    return [(plugin, folder) for plugin, folder in folders if folder.is_dir()]


def option_files(group: str) -> dict[str, Path]:
    """Each option's file. Of two with one name, Hydra takes the first."""
    folders = [_own_folder(), *(folder for _, folder in _plugin_folders())]
    found = {file.stem: file for folder in reversed(folders) for file in (folder / group).glob("*.yaml")}
    return dict(sorted(found.items()))


@cache
def plugin_search_path() -> list[tuple[str, Path]]:
    """Each plug-in's name and folder of options. It warns of the options that cannot be reached."""
    for plugin in plugins.installed():
        if not plugin.folder:
            log.warning(
                "The plug-in %s adds no options: its entry point, %s, is not an installed package.",
                plugin.name,
                plugin.package,
            )
    for plugin, folder in _plugin_folders():
        for file in sorted(folder.glob("*/*.yaml")):
            group, option = file.parent.name, file.stem
            if (first := option_files(group)[option]) != file:
                log.warning(
                    "%s=%s of the plug-in %s is hidden by %s. Rename it.", group, option, plugin.name, first
                )
    return [(plugin.name, folder) for plugin, folder in _plugin_folders()]


def load_chosen_plugins(choices: Mapping[str, str]) -> None:
    """Imports the plug-ins whose options were picked, so that a broken one stops the run at its start."""
    for plugin, folder in _plugin_folders():
        for group, option in choices.items():
            if option_files(group).get(option) == folder / group / f"{option}.yaml":
                plugin.load()
