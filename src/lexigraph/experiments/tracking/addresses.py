"""Tells the user where the dashboard's pages are."""

import re
import shlex
from collections.abc import Mapping

from lexigraph.experiments.config import credentials

DEFAULT_SERVER = "http://127.0.0.1:5000"  # that `lexigraph ui` starts


def server_address(uri: str) -> str:
    """Of a store that is its own dashboard, without the login. Else empty."""
    is_server = uri.startswith(("http://", "https://"))
    return re.sub(r"://\S*@", "://", uri).partition("?")[0].rstrip("/") if is_server else ""


def directions(uri: str, is_default: bool, pages: Mapping[str, str]) -> str:
    """For the end of a run. It is empty for a store whose dashboard's address is not known."""
    if server := server_address(uri):
        return listed("In the dashboard:", server, pages)
    if uri.startswith(("databricks", "arn:")):
        return ""
    option = "" if is_default else f" --uri {shlex.quote(credentials.hidden(uri))}"
    return listed(f"In the dashboard, which `lexigraph ui{option}` starts:", DEFAULT_SERVER, pages)


def listed(heading: str, server: str, pages: Mapping[str, str]) -> str:
    return "\n".join([heading, *(f"  {title}: {server}{page}" for title, page in pages.items())])
