import json

import pytest
import serial
from msgspec.structs import replace

from tests.models import random_model
from tests.runtimes.pxt import build, edit_project, on_microbit_v1, open_in_editor, project_files
from tests.runtimes.renode import hex_on_microbit_v2
from tests.runtimes.subjects import AWKWARD, SUBJECTS, awkward_model, export
from tinymgm.reference import Stream
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.targets.makecode import member_name
from tinymgm_codegen.targets.makecode_project import read_project

# It takes each sample from the serial port, and answers with a line. The starter's blocks stay, to take their room.
PLAYER = """
let heard = ""
control.onEvent(3817, 0, function () { heard += control.eventValue() + " " })
motion.stopSensor()
serial.writeString("ready\\n")
for (let left = COUNT; left > 0; left--) {
    let bytes = serial.readBuffer(0)
    while (bytes.length < 6) bytes = bytes.concat(serial.readBuffer(0))
    const value = (at: number) => bytes.getNumber(NumberFormat.Int16LE, at)
    if (motion.push(value(0), value(2), value(4))) {
        serial.writeString(motion.label() + ";" + motion.confidence() + ";")
        for (let i = 0; i < CLASSES; i++) serial.writeString(motion.score(2 + i) + " ")
        basic.pause(100)
    }
    serial.writeString("\\n")
}
basic.pause(1000)
serial.writeString(heard + "\\n")
"""


def motions_begun(model, decisions, samples):
    """The number that the enum gives each motion that a program should hear of. 1 is the unknown motion."""
    if model.window:
        before = [None, *(decision.index for decision in decisions)]
        return [2 + each.index for each, earlier in zip(decisions, before, strict=False) if each.index != earlier]
    ends = [*(decision.sample for decision in decisions[1:]), samples]
    lapses = ([1] * (end - each.sample >= 50) for each, end in zip(decisions, ends, strict=True))
    return [number for each, lapse in zip(decisions, lapses, strict=True) for number in (2 + each.event_index, *lapse)]


@pytest.mark.parametrize("kind", SUBJECTS)
def test_a_microbit_v1_gives_the_references_scores_and_events(tmp_path, kind):
    model, samples = SUBJECTS[kind]()
    assert export(model, "makecode", tmp_path).stderr == ""
    files = project_files(tmp_path / "wave.mkcd")
    files["main.ts"] += PLAYER.replace("COUNT", str(len(samples))).replace("CLASSES", str(len(model.labels)))
    build(files, tmp_path)
    decisions = Stream(model).push(samples)
    assert len({decision.label for decision in decisions} - {None}) >= 2
    with on_microbit_v1(tmp_path) as url, serial.serial_for_url(url, timeout=60) as port:
        assert port.read_until(b"ready\n").endswith(b"ready\n")
        answers = {}
        for count, sample in enumerate(samples, 1):
            port.write(sample.astype("<i2").tobytes())
            line = port.readline().decode()
            assert line.endswith("\n")
            if line.strip():
                answers[count] = line.strip()
        heard = list(map(int, port.readline().split()))
    assert answers == {d.sample: f"{d.label or ''};{d.confidence};{' '.join(map(str, d.scores))}" for d in decisions}
    assert heard == motions_begun(model, decisions, len(samples))


# It plays samples from its own flash, as Renode's serial input is slow, and prints each decision.
SELF_PLAYER = """
serial.setTxBufferSize(200)
motion.stopSensor()
const samples = hex`SAMPLES`
for (let at = 0; at < samples.length; at += 6) {
    const value = (axis: number) => samples.getNumber(NumberFormat.Int16LE, at + 2 * axis)
    if (motion.push(value(0), value(1), value(2))) {
        let line = (at / 6 + 1) + ";" + motion.label() + ";" + motion.confidence() + ";"
        for (let i = 0; i < CLASSES; i++) line += motion.score(2 + i) + " "
        serial.writeString(line + "\\n")
    }
}
serial.writeString("done\\n")
"""


def test_a_microbit_v2_gives_the_references_scores(tmp_path):
    model, samples = SUBJECTS["gestures"]()
    export(model, "makecode", tmp_path)
    files = project_files(tmp_path / "wave.mkcd")
    player = SELF_PLAYER.replace("CLASSES", str(len(model.labels)))
    files["main.ts"] += player.replace("SAMPLES", samples.astype("<i2").tobytes().hex())
    build(files, tmp_path)
    firmware, end, _ = (tmp_path / "built/mbcodal-binary.hex").read_text().partition(":00000001FF")
    (tmp_path / "board.hex").write_text(firmware + end + "\n")  # The project follows, in records that Renode refuses.
    expected = [
        f"{d.sample};{d.label};{d.confidence};{' '.join(map(str, d.scores))}" for d in Stream(model).push(samples)
    ]
    with hex_on_microbit_v2(tmp_path, "done") as (printed, _):
        assert len(expected) >= 2 and [line.strip() for line in printed.splitlines()] == [*expected, "done"]


def extension(path):
    return json.loads(project_files(path)["motion.json"])


def test_the_editor_shows_the_blocks_simulates_each_class_and_saves_a_program_that_carries_over(tmp_path):
    model = replace(awkward_model(), counter=counter_for(50))
    export(model, "makecode", tmp_path)
    report = '// 走 👋\ncontrol.onEvent(3817, 0, () => serial.writeString("<" + motion.label() + ">\\n"))\n'
    edit_project(tmp_path / "wave.mkcd", {"report.ts": report})
    texts = open_in_editor(tmp_path / "wave.mkcd", tmp_path, presses=len(AWKWARD))
    assert texts["program"].count("on gesture") == len(AWKWARD) + 1
    assert {" ".join(label.split()) for label in AWKWARD} <= {" ".join(text.split()) for text in texts["program"]}
    assert {"is", "current label", "confidence", "set sensitivity to", "repetitions"} <= set(texts["toolbox"])
    assert texts["serial"] == "".join(f"<{label}>\n" for label in AWKWARD)

    retrained = replace(random_model(5, classes=2, views=3), labels=("new", AWKWARD[2]))
    result = export(retrained, "makecode", tmp_path / "again", "--program", tmp_path / "download.hex")
    assert result.exit_code == 0 and member_name(AWKWARD[0]) in result.stderr
    files = project_files(tmp_path / "again/wave.mkcd")
    assert files["report.ts"] == report and f"motion.Label.{member_name(AWKWARD[2])}" in files["main.blocks"]
    assert model_bytes(retrained).hex() in extension(tmp_path / "again/wave.mkcd")["motion.ts"]
    build(files, tmp_path / "built")


def test_exporting_again_keeps_a_program_but_renews_an_untouched_starter(tmp_path):
    export(random_model(1, classes=2, views=2), "makecode", tmp_path)
    export(random_model(1, classes=3, views=2), "makecode", tmp_path)
    assert "Class002" in project_files(tmp_path / "wave.mkcd")["main.ts"]

    (mine := tmp_path / "mine.mkcd").write_bytes((tmp_path / "wave.mkcd").read_bytes())
    edit_project(mine, {"main.ts": "basic.showNumber(7)"})
    export(random_model(2, views=2), "makecode", tmp_path, "--program", mine)
    latest = random_model(3, views=2)
    assert export(latest, "makecode", tmp_path).exit_code == 0
    assert project_files(tmp_path / "wave.mkcd")["main.ts"] == "basic.showNumber(7)"
    assert model_bytes(latest).hex() in extension(tmp_path / "wave.mkcd")["motion.ts"]


@pytest.mark.parametrize(
    "content", [b"", b":00000001FF\n", b":zz", b"{}", b'{"meta": {}, "source": "{}"}', b"\x5d\0\0"]
)
def test_a_file_without_a_project_is_refused(tmp_path, content):
    (tmp_path / "other.hex").write_bytes(content)
    result = export(random_model(1, views=2), "makecode", tmp_path, "--program", tmp_path / "other.hex")
    assert result.exit_code == 1 and "holds no MakeCode project" in result.output


def test_labels_that_differ_get_names_that_differ():
    labels = [
        "wave",
        "Wave",
        "WAVE",
        "a b",
        "ab",
        "aB",
        "a_b",
        "a-b",
        "a  b",
        "手首",
        "足首",
        "1",
        "2",
        "unknown motion",
    ]
    names = {member_name(label) for label in labels}
    assert len(names) == len(labels) and all(name.isidentifier() and name.isascii() for name in names)


def with_signal(**changes):
    model = random_model(1, views=2)
    return replace(model, signal=replace(model.signal, **changes))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (random_model(1, channels=6, views=2), "x, y and z acceleration alone"),
        (with_signal(rate_hz=100.0), "--model-rate 50"),
        (with_signal(gravity=False), "without gravity"),
        (random_model(1, classes=40, views=60), "has room for"),
    ],
)
def test_a_model_that_makecode_cannot_run_is_refused(tmp_path, model, cause):
    result = export(model, "makecode", tmp_path)
    assert result.exit_code == 1 and cause in result.output and not (tmp_path / "wave.mkcd").exists()


def test_a_model_that_is_too_large_for_a_v1_builds_for_the_v2(tmp_path):
    assert "v2 only" in export(random_model(1, classes=15, views=88), "makecode", tmp_path).stderr
    build(project_files(tmp_path / "wave.mkcd"), tmp_path)
    assert read_project(tmp_path / "built/binary.hex").files["main.ts"].count("onGesture") == 16
