import ast
import textwrap
import time

import numpy as np
import pytest
import serial
from msgspec.structs import replace

from tests.firmware.scorer.test_lessons import NEW, learner, performed
from tests.models import random_model, random_samples, with_invariants, with_modes
from tests.runtimes.arm_python import arm_python
from tests.runtimes.renode import on_microbit_v2, room_taken
from tests.runtimes.subjects import AWKWARD, SUBJECTS, awkward_model, export, window_subject
from tinymgm.device.frames import Decoder, Message, encode
from tinymgm.device.protocol import Kind
from tinymgm.reference import Stream
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.counter import Counter, counter_for

MODULE = ("wave.py", "wave.code", "wave.bin")
LINK = ("wave_link.py", "wave_link.code")

PLAY = """
import struct, wave
def answer(model):
    print(repr((model.label(), model.event(), model.confidence(), model.scores(), model.repetitions())) + ",")
def play(model, lesson=None):
    size = 2 * len(model._sample)
    with open("samples", "rb") as file:
        while True:
            data = file.read(size)
            if not data:
                break
            sample = struct.unpack("<%dh" % (size // 2), data)
            if model.learn(sample, lesson) if lesson else model.push(sample):
                answer(model)
"""


@pytest.fixture
def board():
    with arm_python() as started:
        yield started


def install(board, model, folder, samples=None):
    assert export(model, "micropython", folder).exit_code == 0
    for name in MODULE:
        board.put(name, (folder / name).read_bytes())
    if samples is not None:
        board.put("samples", samples.astype("<i2").tobytes())
    board.run(PLAY + "model = wave.Model()")


def answers(printed):
    return ast.literal_eval(f"[{printed}]")


def expected(decisions, classes):
    assert decisions
    return [(d.label, d.event, d.confidence, list(d.scores[:classes]), d.repetitions) for d in decisions]


@pytest.mark.parametrize("kind", SUBJECTS)
def test_it_gives_the_references_answers(board, tmp_path, kind):
    model, samples = SUBJECTS[kind]()
    install(board, model, tmp_path, samples)
    stream = Stream(model)
    decisions = [*stream.push(samples), stream.finish()]
    assert any(decision.event for decision in decisions)
    printed = board.run("play(model); model.finish(); answer(model)")
    assert answers(printed) == expected(decisions, len(model.labels))

    printed = board.run("model.set_sensitivity(5); model.reset(); play(model)")
    assert answers(printed) == expected(Stream(model, 5).push(samples), len(model.labels))


def test_push_and_its_answers_allocate_nothing(board, tmp_path):
    model, samples = window_subject()
    install(board, model, tmp_path)
    script = f"""
import micropython
def count(samples):
    decisions = 0
    micropython.heap_lock()
    for i in range(len(samples)):
        if model.push(samples[i]):
            model.label(); model.event(); model.confidence()
            decisions += 1
    micropython.heap_unlock()
    return decisions
print(count({samples[:300].tolist()}))
"""
    assert int(board.run(script)) == len(Stream(model).push(samples[:300])) > 0


def test_six_channels_a_counter_and_values_past_int16(board, tmp_path):
    model = replace(random_model(1, channels=6, views=4), counter=counter_for(50))
    samples = random_samples(1, 300, channels=6)
    install(board, model, tmp_path)
    wide = np.where(samples == 32767, 100_000, np.where(samples == -32768, -70_000, samples.astype(int)))
    assert abs(wide).max() > 32768
    printed = board.run(f"for sample in {wide.tolist()}:\n if model.push(sample): answer(model)")
    assert answers(printed) == expected(Stream(model).push(samples), 3)
    with pytest.raises(RuntimeError, match="a sample has 6 values"):
        board.run("model.push((1, 2, 3))")


@pytest.mark.parametrize("change", [with_invariants, with_modes])
def test_a_model_for_any_mounting_or_of_one_class(board, tmp_path, change):
    model, samples = change(random_model(4, views=4)), random_samples(4, 300)
    install(board, model, tmp_path, samples)
    assert answers(board.run("play(model)")) == expected(Stream(model).push(samples), len(model.labels))


def test_repetitions_by_class(board, tmp_path):
    model, samples = window_subject()
    model = replace(model, counter=Counter(6, steady=1))
    install(board, model, tmp_path, samples)
    stream = Stream(model)
    assert answers(board.run("play(model)")) == expected(stream.push(samples), len(model.labels))
    assert board.run("print([model.repetitions(each) for each in model.labels])") == f"{stream.repetitions()}\n"
    assert any(stream.repetitions())


def test_a_taught_gesture_is_spotted(board, tmp_path):
    model = learner(0, silent=True)
    samples = performed(model, [1])
    install(board, model, tmp_path, samples)
    stream = Stream(model)
    stream.learn(samples, NEW)
    decisions = stream.push(samples)
    assert [decision.event for decision in decisions] == ["new"]
    assert answers(board.run("play(model, 'new'); play(model)")) == expected(decisions, 5)


def test_it_loads_another_models_bytes_and_refuses_damaged_ones(board, tmp_path):
    other, samples = SUBJECTS["gestures"]()
    install(board, window_subject()[0], tmp_path, samples)
    assert export(other, "bin", tmp_path, name="other").exit_code == 0
    content = (tmp_path / "other.bin").read_bytes()
    board.put("other.bin", content)
    assert answers(board.run("play(wave.Model('other.bin'))")) == expected(Stream(other).push(samples), 3)
    for damaged in (b"", content[:-4], content[:999] + bytes([content[999] ^ 1]) + content[1000:]):
        board.put("other.bin", damaged)
        with pytest.raises(RuntimeError, match=r"other\.bin is damaged"):
            board.run("wave.Model('other.bin')")


def test_a_module_with_less_of_the_scorer_refuses_a_model_that_needs_more(board, tmp_path):
    install(board, random_model(1, views=34), tmp_path)
    board.put("other.bin", model_bytes(random_model(2, views=2, learnable=True)))
    with pytest.raises(RuntimeError, match="needs the module"):
        board.run("wave.Model('other.bin')")


def test_code_that_was_copied_badly_is_not_run(board, tmp_path):
    install(board, random_model(1, views=2), tmp_path)
    board.put("wave.code", (tmp_path / "wave.code").read_bytes()[:-200])
    with pytest.raises(RuntimeError, match=r"copy wave\.code"):
        board.run("del sys.modules['wave']; import wave")


def test_teaching_saving_and_forgetting_follow_the_reference(board, tmp_path):
    model, samples = random_model(3, views=6, learnable=True), random_samples(3, 500)
    install(board, model, tmp_path, samples)
    stream = Stream(model.with_labels(["跳ぶ"]))
    assert answers(board.run("play(model, '\\u8df3\\u3076')")) == expected(stream.learn(samples, 3), 4)

    stream.reset()
    taught = expected(stream.push(samples), 4)
    assert answers(board.run("model.save('a'); model = wave.Model(); model.restore('a'); play(model)")) == taught

    stream.forget(3)
    stream.reset()
    printed = board.run("model.forget(model.labels[3]); model.reset(); play(model)")
    assert answers(printed) == expected(stream.push(samples), 4) != taught
    with pytest.raises(RuntimeError, match="cut short"):
        board.run("FILES['a'] = FILES['a'][:-1]; model.restore('a')")
    with pytest.raises(RuntimeError, match="no spare slot is left for c"):
        board.run("model.learn((0, 0, 0), 'b'); model.learn((0, 0, 0), 'c')")


def test_labels_stay_text(board, tmp_path):
    install(board, awkward_model(), tmp_path)
    assert ast.literal_eval(board.run("print(model.labels)")) == list(AWKWARD)
    example = (tmp_path / "examples/wave_microbit.py").read_text()
    icons = example[example.index("ICONS =") : example.index("\n}\n") + 3].replace("Image.", "0 # ")
    script = icons.replace("0 # ", "0, # ") + "print(sorted(ICONS) == sorted(model.labels))"
    assert board.run(script) == "True\n"


def test_the_example_for_any_sensor_keeps_the_models_rate(board, tmp_path):
    model = random_model(1, channels=4, views=3)
    model = replace(model, signal=replace(model.signal, channels=("x", "y", "z", "a\nb")))
    install(board, model, tmp_path)
    example = (tmp_path / "examples/wave_any_sensor.py").read_text()
    printed = board.run(example + "    if time.now >= 1980000:\n        break\n")
    samples = (np.arange(100) * 20 % 500 * 4 - 1000).astype(np.int16)[:, None].repeat(4, axis=1)
    assert printed.splitlines() == [f"{d.label or 'unknown'} {d.confidence}" for d in Stream(model).push(samples)]


# It plays the file of samples as a micro:bit would measure them, and ends the program after the last.
MICROBIT = """
class microbit:
    class Image:
        HEART, YES, NO = "heart", "yes", "no"
    class display:
        show = print
        clear = lambda: print("clear")
    class accelerometer:
        file = open("samples", "rb")
        def get_values():
            return [round(value * 1.024) for value in struct.unpack("<3h", microbit.accelerometer.file.read(6))]
sys.modules["microbit"] = microbit
"""


def test_the_microbits_examples_show_each_gesture_and_print_milli_g(board, tmp_path):
    model, samples = SUBJECTS["gestures"]()
    install(board, model, tmp_path, samples)

    def run(example):
        program = textwrap.indent((tmp_path / f"examples/wave_{example}.py").read_text(), "    ")
        return board.run(f"{MICROBIT}try:\n{program}except ValueError:\n    pass")

    shown = [word for word in run("microbit").split() if word != "clear"]
    assert shown == ["circle", "heart", "punch", "yes", "twist", "no"]
    assert run("microbit_record").split() == [",".join(map(str, sample)) for sample in samples]


@pytest.mark.parametrize("kind", SUBJECTS)
def test_the_default_model_leaves_room_on_a_microbit(tmp_path, kind):
    assert export(SUBJECTS[kind]()[0], "micropython", tmp_path).stderr.count("On a micro:bit") == 0
    assert room_taken([tmp_path / name for name in MODULE], tmp_path) <= 16_000


def test_the_microbits_own_micropython_agrees_and_runs_the_examples(tmp_path):
    model = window_subject()[0]
    export(model, "micropython", tmp_path)
    swings = "[abs(i * k % 4000 - 2000) - 1000 for k in (35, 60, 110)]"  # There is no room for a recording too.
    program = (tmp_path / "examples/wave_microbit.py").read_text()
    program += f"""\
    if model.scores()[0]:
        print((read_sample(), model.scores()), ",")
        break
model.reset()
for i in range(320):
    if model.push({swings}):
        print((model.label(), model.event(), model.confidence(), model.scores(), 0), ",")
print("# done")
"""
    (tmp_path / "main.py").write_text(program + (tmp_path / "examples/wave_verify.py").read_text())
    files = [tmp_path / name for name in (*MODULE, *LINK, "main.py")]
    with on_microbit_v2(files, tmp_path, "done\n") as (printed, path), serial.Serial(path, timeout=60) as port:
        # Renode's UART stops after 32 bytes, which is too few for verify. The second request holds a Ctrl-C.
        for request in (Message(Kind.HELLO, 1, b""), Message(Kind.RESET, 3, b"")):
            for byte in encode(request):
                port.write(bytes([byte]))
                time.sleep(0.3)  # That UART has no baud rate, and loses track of bytes that come all at once.
            (answer,) = Decoder().decode(port.read_until(b"\0"))
            assert model.hash.to_bytes(4, "little") in answer.body
    face_up, *swinging = answers(printed.strip("\0") + "\n")
    assert face_up == ([0, 0, -1000], list(Stream(model).push(np.tile(np.int16(face_up[0]), (128, 1)))[0].scores))
    samples = np.int16([eval(swings, {"i": i}) for i in range(320)])
    assert swinging == expected(Stream(model).push(samples), len(model.labels))


@pytest.mark.parametrize("name", ["music", "main", "class", "utime"])
def test_a_name_that_micropython_has_is_refused(tmp_path, name):
    result = export(random_model(1, views=2), "micropython", tmp_path, name=name)
    assert result.exit_code == 1 and "--name" in result.output


def test_a_model_that_is_too_large_is_refused_or_named(tmp_path):
    result = export(random_model(1, classes=100, views=60), "micropython", tmp_path)
    assert result.exit_code == 1 and "over the limit" in result.output and not (tmp_path / "wave.py").exists()
    assert "does not fit" in export(random_model(1, views=80), "micropython", tmp_path).stderr
