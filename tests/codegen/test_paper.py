"""The paper preset's model: what it refuses to load, and the C that it becomes."""

import hashlib

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import firmware, require_emulator
from tests.codegen.test_export import PAPER_MODELS, STRICT, run, write
from tests.codegen.test_sizes import assert_size_is_reported
from tests.models import random_samples
from tests.motions import motions
from tests.paper_models import paper_classifier, random_paper_model, taught_table
from tests.tools import require
from tinymgm import bridge
from tinymgm.demo import excerpt
from tinymgm.emulators import emulate
from tinymgm.reference import Stream
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.file import MAGIC, decode_model, encode_model
from tinymgm_codegen.model.paper.transitions import COUNT_LIMIT, Table, write_taught
from tinymgm_codegen.targets.c import c_files


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda records: records[::-1], "out of order"),
        (lambda records: records[[0, 0]], "out of order"),
        (lambda records: records[:, 1:], "wrong shape"),
        (lambda records: records.ravel(), "wrong shape"),
        (lambda records: records.astype(np.int16), "wrong shape"),
        (lambda records: records + np.eye(8, dtype=np.uint8)[0], "belongs to no class"),
        (lambda records: records + np.eye(8, dtype=np.uint8)[1], "belongs to no class"),
        (lambda records: records * (np.arange(8) < 6), "impossible count"),
    ],
)
def test_a_damaged_table_is_refused(damage, complaint):
    model = PAPER_MODELS["separate"]
    with pytest.raises(ValueError, match=complaint):
        replace(model, scorer=replace(model.scorer, trained=damage(model.scorer.trained)))


@pytest.mark.parametrize("settings", [{"ram": 1500}, {"match": "nearest", "bins": None, "joint": None}])
def test_a_file_with_any_setting_changed_is_refused_or_runs(settings):
    content = encode_model(paper_classifier(**settings).fit(*motions(0, people=1, seconds=1)).model_)
    header, fields = content[: len(MAGIC) + 2], msgspec.msgpack.decode(content[len(MAGIC) + 2 : -32])
    outcomes = set()
    for part in (fields["scorer"], fields["scorer"].get("grid", {})):
        for name, original in part.items():
            for part[name] in (0, 1, -1, 8, 256, 2**40, float("nan"), True, [], [[1, 1]] * 3, ["|u1", [], b"1"]):
                body = header + msgspec.msgpack.encode(fields)
                try:
                    model = decode_model(body + hashlib.sha256(body).digest(), "changed.mgm")
                except InputError:
                    outcomes.add("refused")
                else:
                    Stream(model).learn(random_samples(0, 70), 0)
                    outcomes.add("ran")
            part[name] = original
    assert outcomes == {"refused", "ran"}


@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4"])
@pytest.mark.parametrize("name", PAPER_MODELS)
def test_it_calls_no_library(tmp_path, name, core):
    require("arm-none-eabi-gcc")
    write(tmp_path, c_files(PAPER_MODELS[name], name))
    run(tmp_path, "arm-none-eabi-gcc", f"-mcpu={core}", "-mthumb", *STRICT, "-c", f"{name}.c")
    assert not run(tmp_path, "arm-none-eabi-nm", "-u", f"{name}.o")


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_the_footprint_is_never_under_the_linkers_and_close_to_it(name):
    assert_size_is_reported(PAPER_MODELS[name])


def nearly_saturated(model):
    """Slot 0 has been taught stillness for so long that its next period must halve it."""
    stream = Stream(model)
    stream.learn(np.zeros((20, 3), np.int16), 0)
    keys, counts = taught_table(model, stream.counts())
    records = Table(keys, np.full_like(counts, COUNT_LIMIT)).records()
    return model.with_taught((), write_taught([records.tobytes()], records.shape[1], 0, len(model.counts)))


def wrist_model():
    recordings = [each for each in excerpt() if each.label in sorted({each.label for each in excerpt()})[:6]]
    return paper_classifier(delay=5, bins=50).fit(recordings).model_


@pytest.mark.parametrize(
    ("board", "make"),
    [("microbit-v1", wrist_model), ("uno", lambda: random_paper_model(3, classes=2, trained=100, capacity=30))],
)
def test_a_board_holds_the_references_counts_and_scores_past_saturation_and_a_full_table(board, make):
    require_emulator(board)
    model = nearly_saturated(make())
    reference, spare = Stream(model), len(model.labels)
    noise = np.random.default_rng(0).normal(0, 900, (3, 330, 3)).astype(np.int16)
    lessons = [(np.zeros((60, 3), np.int16), 0), (noise[0], spare), (random_samples(0, 150), None), (noise[1], 1)]
    fullest = 0
    with emulate(board, firmware(model, board)) as port, bridge.open_link(port, model) as link:
        link.add_class("new")
        link.reset()
        for samples, slot in [*lessons, (noise[2], None)]:
            got = [(at, decision.class_index, decision.scores) for at, decision in link.feed(samples, slot)]
            expected = reference.push_block(samples, slot).listed(())
            assert got == [(each.sample, each.index, each.scores) for each in expected]
            assert link.counts() == reference.counts()
            fullest = max(fullest, len(taught_table(model, reference.counts()).keys))
    assert fullest == model.scorer.capacity
    assert taught_table(model, reference.counts()).counts.max() < 0.6 * COUNT_LIMIT
