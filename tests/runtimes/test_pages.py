"""The commands and programs on the pages about exporting, MakeCode, MicroPython and the lesson."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.models import random_model
from tests.runtimes.arm_python import arm_python
from tests.runtimes.pxt import build, edit_project, on_microbit_v1, project_files
from tests.runtimes.subjects import gesture_subject
from tests.test_docs import ROOT, blocks, commands, run
from tinymgm.demo.gestures import GESTURES, take
from tinymgm.reference import Stream
from tinymgm_codegen.model.file import load_model, save_model

DOCS = ROOT / "docs"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    pytest.importorskip("ziglang")
    monkeypatch.chdir(tmp_path)


def write_csv(path, samples):
    Path(path).parent.mkdir(exist_ok=True)
    rows = np.column_stack([np.arange(len(samples)) * 20, samples])
    np.savetxt(path, rows, "%d", ",", header="time_ms,x_mg,y_mg,z_mg", comments="")


def with_model_and_recording():
    model, samples = gesture_subject()
    save_model(model, Path("model.mgm"))
    write_csv("recordings/circle.001.csv", samples)
    return model, samples


def test_the_export_page_runs():
    save_model(random_model(1), Path("model.mgm"))
    for step in commands(DOCS / "export.md"):
        run(step)
    assert Path("gestures/src/gestures_link.h").is_file()


def test_the_lesson_leads_from_a_recorder_to_a_program_that_a_v1_has_room_for(tmp_path):
    rng = np.random.default_rng(1)
    studio, export_again = commands(DOCS / "classroom.md")
    assert studio == ["studio"]  # It has tests of its own. These commands do what its buttons do.
    for label in GESTURES:
        write_csv("sensor.csv", take(label, 8, rng).samples)
        run(["record", label, "--countdown", "0", "--port", "emu://?sensor=sensor.csv&speed=20"])
    run(["train", "recordings", "-o", "recordings/model.mgm"])
    run(["export", "recordings/model.mgm", "-o", "lesson", "--format", "makecode"])
    new_takes = np.concatenate([take(label, 1, rng).samples for label in GESTURES])
    assert [each.event for each in Stream(load_model("recordings/model.mgm")).push(new_takes)] == list(GESTURES)

    (program,) = blocks(DOCS / "classroom.md", "typescript")
    edit_project(tmp_path / "lesson/model.mkcd", {"main.ts": program})
    build(project_files(tmp_path / "lesson/model.mkcd"), tmp_path / "pupil")
    shutil.copy("pupil/built/binary.hex", "microbit-model.hex")
    shutil.rmtree("lesson")
    run(export_again)
    assert project_files(tmp_path / "lesson/model.mkcd")["main.ts"] == program


def test_a_makecode_program_that_connects_is_verified_monitored_and_recorded(tmp_path):
    model, samples = with_model_and_recording()
    first, again, *with_board = commands(DOCS / "makecode.md")
    run(first)
    files = project_files(tmp_path / "lesson/model.mkcd")
    files["main.ts"] += "motion.setSensitivity(5)\nmotion.connect()\n"
    build(files, tmp_path)
    shutil.copy("built/binary.hex", "microbit-model.hex")
    run(again)
    with on_microbit_v1(tmp_path) as url:
        printed = {step[0]: run([*step, "--port", url]) for step in with_board}
    assert f"All {len(Stream(model).push(samples)) + 1} decisions identical" in printed["verify"]
    assert len(Path("recordings/wave.001.csv").read_text().splitlines()) > 100


def test_the_micropython_page_runs_and_its_module_is_verified_twice():
    model, samples = with_model_and_recording()
    *exports, verify = commands(DOCS / "micropython.md")
    for step in exports:
        run(step)
    decisions = Stream(model).push(samples)
    with arm_python() as board:
        for path in Path("board").glob("[!.]*.*"):
            board.put(path.name, path.read_bytes())
        board.put("samples", samples.astype("<i2").tobytes())
        board.run('import struct\nraw = FILES["samples"]')
        board.run('samples = (struct.unpack_from("<3h", raw, at) for at in range(0, len(raw), 6))')
        (program,) = blocks(DOCS / "micropython.md", "python")
        assert board.run(program) == "".join(f"{each.label} {each.confidence}\n" for each in decisions)
        board.start(Path("board/examples/gestures_verify.py").read_text())
        board.port.close()
        for _ in range(2):
            printed = run([board.url if word == "PORT" else word for word in verify])
            assert f"All {len(decisions) + 1} decisions identical" in printed
