"""Adds the option files of lexigraph's plug-ins. Hydra's other applications are left alone."""

from hydra.core.config_search_path import ConfigSearchPath
from hydra.plugins.search_path_plugin import SearchPathPlugin


class PluginOptions(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if any(element.path == "pkg://lexigraph.conf" for element in search_path.get_path()):
            from lexigraph.experiments.config.options import plugin_search_path

            for name, folder in plugin_search_path():
                search_path.append(name, f"file://{folder}")
