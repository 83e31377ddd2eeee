"""A page in a real browser. A test module gets it with `pytest_plugins = ["browser"]`."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = ("--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop for as long as it lives
def chromium():
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def page(chromium):
    """A new user's Playwright page, at a desktop's width. A request to another host fails the test."""
    hosts = set()
    with chromium.new_context(viewport=DESKTOP) as context:
        context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield context.new_page()
    assert hosts <= {"127.0.0.1", None}
