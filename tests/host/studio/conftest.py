"""One wheel, one installation of it and one browser, for all the studio's tests."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.host.studio.driving import chromium, laptop, running_studio
from tests.runtimes.installed import installed
from tests.tools import require

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """The arguments of `running_studio` that make it run the installed wheel, and not the checkout."""
    place = tmp_path_factory.mktemp("wheel")
    for name in ("host", "codegen", "firmware"):
        shutil.copytree(ROOT / name, place / "copy" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, place / "copy")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", place, place / "copy"]
    subprocess.run(build, check=True, capture_output=True)
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", place / "installed"]
    subprocess.run([*install, *place.glob("*.whl")], check=True, capture_output=True)
    # -S leaves out the hook by which an editable install finds the checkout.
    paths = os.pathsep.join([str(place / "installed"), *site.getsitepackages(), site.getusersitepackages()])
    return {"python": (sys.executable, "-S"), "environment": {"PYTHONPATH": paths}}


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def studio(wheel, tmp_path):
    with running_studio(tmp_path, **wheel) as studio:
        yield studio
    assert not list(studio.home.iterdir())
    assert {path.name for path in tmp_path.iterdir()} <= {"desk", "home", "recordings"}


@pytest.fixture
def page(browser, studio):
    with laptop(browser, studio) as page:
        yield page


@pytest.fixture
def accessible(page):
    """Checks the page as it is now with axe-core."""
    script = (installed("axe") / "node_modules/axe-core/axe.min.js").read_text("utf-8")

    def check():
        page.wait_for_function("!document.querySelector('[class*=-enter-active], [class*=-leave-active]')")
        if not page.evaluate("'axe' in window"):
            page.evaluate(script)
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], [node["html"][:200] for node in each["nodes"]]) for each in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check
