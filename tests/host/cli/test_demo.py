"""The demo, and the pages of the manual whose commands use what it leaves."""

import json
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from tests.commands import tinymgm
from tests.host.device.test_flashing import desk  # noqa: F401  (a fixture)
from tests.test_docs import ROOT, commands, run
from tests.wires import BoardWire
from tinymgm import read
from tinymgm.demo.gestures import GESTURES, as_recorded, gesture, pause
from tinymgm.device.desktop import DesktopBoard
from tinymgm.folder.changes import free_path
from tinymgm.reading.plain import plain_csv
from tinymgm_codegen.model.file import load_model

TUTORIAL = commands(ROOT / "docs/tutorial.md")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Its folder, and what it printed."""
    with chdir(tmp_path_factory.mktemp("demo")):
        return Path("tinymgm-demo").resolve(), run(["demo"])


@pytest.fixture
def in_a_copy(demo, desk, tmp_path, monkeypatch):  # noqa: F811
    """The desk's clock skips the waiting of countdowns and takes."""
    monkeypatch.chdir(shutil.copytree(demo[0], tmp_path / "copy"))


def samples_of(path):
    return read(path)[0].samples.astype(np.int16)


def events_in(printed):
    return re.findall(r"event: (\w+)", printed)


def test_the_demo_verifies_both_models(demo):
    folder, printed = demo
    assert "980 of 980 decisions identical" in printed and printed.count("decisions identical") == 2
    assert float(printed.split("Accuracy")[1].split("%")[0]) > 78
    caught, false_events = re.search(r"Caught +(\d+) of 120 .*\nIgnored +180 .* (\d+) false", printed).groups()
    assert int(caught) >= 110 and int(false_events) <= 12
    assert (folder / "c/model.h").is_file()
    assert free_path(folder).name == "tinymgm-demo-2"
    assert "is in use" in tinymgm("demo", "-o", folder).stderr


def test_its_first_hints_run(demo, in_a_copy):
    predict, evaluate, monitor, _, machine, *_ = (
        shlex.split(line) for line in re.findall(r"(?m)^  tinymgm (.*)", demo[1])
    )
    assert "ABD" in run(predict)
    assert f"Accuracy  {json.loads(run([*evaluate, '--json']))['accuracy']:.1%} of 910" in demo[1]
    assert set(events_in(run(monitor))) == set(GESTURES)
    assert "off, spinning, washing" in run([*machine, "--no-estimate"])


def test_the_tutorial_leads_from_a_new_board_to_a_command_for_each_gesture(in_a_copy, desk, capfd):  # noqa: F811
    desk.plug_microbit("COM5", "9906ab")
    model, printed = None, {}
    for name, *arguments in TUTORIAL[: [step[0] for step in TUTORIAL].index("monitor") + 1]:
        if name == "flash":
            model = load_model(arguments[0]) if arguments else None
            assert desk.run_flash(arguments, model).exit_code == 0
            continue
        sensor = f"takes/{arguments[0]}.001.csv" if name == "record" else "day.csv"
        desk.connect(BoardWire(DesktopBoard(model, samples_of(f"gestures/{sensor}"))))
        shortcuts = {"train": ["--no-estimate"], "monitor": ["--seconds", "120"]}
        printed[name] = run([name, *arguments, *shortcuts.get(name, [])])
    assert printed["inspect"].count("5 repetitions") == 3 and "identical" in printed["verify"]
    events = events_in(printed["monitor"])
    assert 11 <= len(events) <= 13 and set(events) == set(GESTURES)
    echoes = {"circle": "next track", "punch": "pause", "twist": "lights"}
    assert capfd.readouterr().out.splitlines() == [echoes[event] for event in events]


def test_the_tutorial_works_without_a_board(in_a_copy, monkeypatch):
    monkeypatch.chdir("gestures")
    names = [step[0] for step in TUTORIAL]
    steps = TUTORIAL[names.index("record", names.index("monitor")) : -1]
    results = {step[0]: tinymgm(*step) for step in steps}
    assert [result.exit_code for result in results.values()] == [0] * 4
    assert "circle 5, punch 5, twist 5" in results["train"].stdout
    assert 11 <= len(events_in(results["monitor"].stdout)) <= 13 and not results["monitor"].stderr


def test_the_tutorial_turns_a_phones_takes_into_a_model_for_the_board(in_a_copy):
    header = ",".join(['"Time (s)"', *(f'"Acceleration {axis} (m/s^2)"' for axis in "xyz")])
    for label in GESTURES:
        samples = samples_of(f"gestures/takes/{label}.001.csv") * [-1, 1, -1] * 0.00980665
        Path("phone", label).mkdir(parents=True)
        rows = np.column_stack([np.arange(len(samples)) / 50, samples])
        np.savetxt(f"phone/{label}/take1.csv", rows, "%.9E", ",", header=header, comments="")
    run([*TUTORIAL[-1], "--no-estimate"])
    events = events_in(
        run(["monitor", "--seconds", "120", "--port", "emu://?model=remote.mgm&sensor=gestures/day.csv"])
    )
    assert 11 <= len(events) <= 13 and set(events) == set(GESTURES)


def test_the_page_on_working_with_a_board_runs(in_a_copy):
    """Flashing and the emulators have tests of their own."""
    for name, *arguments in commands(ROOT / "docs/live.md"):
        if name != "flash" and "--emulate" not in arguments:
            run([name, *arguments])
    assert any(load_model("taught.mgm").counts)


def test_twelve_gestures_run_twelve_commands_though_each_comes_four_times_in_a_row(in_a_copy):
    rng, made = np.random.default_rng(1), [label for label in GESTURES for _ in range(4)]
    day = as_recorded([part for label in made for part in (pause(1.5), gesture(label, rng))] + [pause(9)], None, rng)
    Path("twelve.csv").write_text(plain_csv(day))
    reactions = [part for label in GESTURES for part in ("--on", label, f"echo {label} >> log")]
    port = "emu://?model=gestures/model.mgm&sensor=twelve.csv"
    run(["monitor", "--seconds", str(len(day) / 50), "--port", port, *reactions])
    assert Path("log").read_text().split() == made


def test_the_page_on_machines_finds_each_state_and_the_fault_without_a_board(in_a_copy):
    train, predict = commands(ROOT / "docs/machines.md")[:2]
    run(train)
    assert re.search(r"off.*washing.*spinning.*unknown", run(predict), re.DOTALL)
