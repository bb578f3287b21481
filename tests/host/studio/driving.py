"""A studio in a process of its own, and Chromium to drive it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 180_000
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = [*_QUIET, "--no-first-run", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def running_studio(place, python=(sys.executable,), environment=()):
    """Serves place/recordings. A micro:bit is plugged in while place/desk/sensor.csv exists."""
    desk, home = place / "desk", place / "home"
    for folder in (desk, home):
        folder.mkdir(exist_ok=True)
    command = [*python, Path(__file__).with_name("desk.py"), desk, "studio", "../recordings", "--no-browser"]
    variables = os.environ | dict(environment) | {"XDG_DATA_HOME": str(desk / "data")}
    with (
        (desk / "stderr").open("w") as errors,
        subprocess.Popen(command, cwd=home, env=variables, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), (desk / "stderr").read_text()
            yield SimpleNamespace(
                address=address, folder=place / "recordings", sensor=desk / "sensor.csv", process=process, home=home
            )
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(60)
            finally:
                process.kill()
    assert "Traceback" not in (printed := (desk / "stderr").read_text()), printed


@contextmanager
def laptop(browser, studio):
    """A page on a small laptop. It fails if a script does, or if anything is asked of another address."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce"), []
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    own = (studio.address, "data:", "blob:")
    context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    try:
        yield context.new_page()
    finally:
        context.close()
    assert faults == []


def visit(page, studio, screen=""):
    page.goto(studio.address + screen)
    page.wait_for_function("window.did_handshake")


def press(page, name, role="button"):
    """Presses a control from the keyboard. While a dialog is open, only its own controls count."""
    page.wait_for_function("window.did_handshake && !document.querySelector('.q-dialog [class*=-leave-active]')")
    within = page.locator("body:not(:has(.q-dialog)), .q-dialog")
    within.get_by_role(role, name=name, exact=isinstance(name, str)).first.press("Enter")


def see(page, words):
    expect(page.get_by_text(words).first).to_be_visible()
