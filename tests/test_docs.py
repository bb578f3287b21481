"""The manual's commands and links."""

import re
import shlex
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

from tests.host.device.test_flashing import desk  # noqa: F401  (a fixture)
from tests.trials import labelled, write_folder
from tinymgm.cli import main
from tinymgm.signals.recording import Recording

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = [line for block in blocks(page, r"\w*") for line in block.splitlines() if line.startswith("tinymgm ")]
    return [shlex.split(line, comments=True)[1:] for line in lines]


def run(arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, (arguments, result.output)
    return result.stdout


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {"", *(re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recordings").mkdir()
    for name, *arguments in commands(page):
        main.get_command(click.Context(main), name).make_context(name, arguments)
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists() and (not anchor or anchor in anchors(path)), (target, anchor)
    for benchmark in re.findall(r"tests\.benchmarks\.(\w+)", text):
        assert (ROOT / "tests/benchmarks" / f"{benchmark}.py").exists()


def test_the_readmes_commands_start_those_of_the_tutorial_which_has_tests_of_its_own():
    tutorial = commands(ROOT / "docs/tutorial.md")
    assert commands(ROOT / "README.md")
    for arguments in commands(ROOT / "README.md"):
        assert arguments in [step[: len(arguments)] for step in tutorial]


def test_the_training_paper_and_c_pages_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "recordings", labelled(people=1))
    hum = np.random.default_rng(0).normal([0, 0, 1000], 20, (3, 1000, 3))
    write_folder(tmp_path / "machine", [Recording(each, 50, "mg", ("x", "y", "z"), label="normal") for each in hum])
    for page in ("training", "paper", "c-api"):
        for arguments in commands(ROOT / f"docs/{page}.md"):
            run(arguments)
    assert (tmp_path / "generated/wave.h").is_file()


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(ROOT / "docs/python.md", "python")), names)
    assert names["clf"].classes_[-1] == "backwards"
