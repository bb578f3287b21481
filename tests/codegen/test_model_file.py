import hashlib
from pathlib import Path

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from tests.firmware.test_load import Loaded
from tests.models import random_model, random_samples
from tinymgm.estimator.compiled import CompiledStream
from tinymgm.reference import Stream
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import file as model_file
from tinymgm_codegen.model.decider import Windows
from tinymgm_codegen.model.file import MAGIC, decode_model, encode_model, load_model, save_model

VERSION_1 = Path(__file__).parent / "version-1"
VERSION_2 = Path(__file__).parent / "version-2"


def signed(body):
    return body + hashlib.sha256(body).digest()


def test_a_saved_model_scores_as_before(tmp_path):
    model, samples = random_model(0, learnable=True), random_samples(0, 500)
    save_model(model, tmp_path / "new" / "model.mgm")
    loaded = load_model(tmp_path / "new" / "model.mgm")
    assert Stream(loaded).push(samples) == Stream(model).push(samples)
    assert loaded.hash == model.hash


def test_any_changed_byte_and_any_cut_is_refused():
    content = encode_model(random_model(1, views=2))
    for place in range(len(content)):
        changed = bytearray(content)
        changed[place] ^= 1 << place % 8
        for damaged in (bytes(changed), content[:place]):
            with pytest.raises(InputError, match=r"^m\.mgm: (the model is damaged|is not a tinymgm model|is empty)"):
                decode_model(damaged, "m.mgm")


def test_a_newer_format_is_named_as_such():
    with pytest.raises(InputError, match=r"version 4, is newer.*upgrade tinymgm"):
        decode_model(signed(MAGIC + b"\4\0anything"), "m.mgm")


def test_a_well_signed_model_is_still_checked():
    model = random_model(1, views=2)
    model.scorer.tables[0, 0, 0] = 16
    with pytest.raises(InputError, match="a table entry is too large"):
        decode_model(encode_model(model), "m.mgm")


@pytest.mark.parametrize("kind", ["bank", "paper", "nearest"])
def test_counts_of_another_size_and_flat_arrays_are_refused(kind):
    content = (VERSION_1 / f"{kind}.mgm").read_bytes()
    array = "tables" if kind == "bank" else "trained"
    short, flat = (msgspec.msgpack.decode(content[8:-32]) for _ in range(2))
    short["counts"], flat["scorer"][array][1] = b"\0", [int(np.prod(flat["scorer"][array][1]))]
    for fields in (short, flat):
        with pytest.raises(InputError, match="not valid"):
            decode_model(signed(content[:8] + msgspec.msgpack.encode(fields)), "m.mgm")


def test_a_missing_or_huge_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"gone\.mgm: cannot read"):
        load_model(tmp_path / "gone.mgm")
    save_model(random_model(1), tmp_path / "m.mgm")
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        load_model(tmp_path / "m.mgm")


def test_a_model_whose_sums_could_overflow_is_refused():
    model = random_model(1, views=255)
    with pytest.raises(ValueError, match="could overflow"):
        replace(model, decider=replace(model.decider, way=Windows(5000)))


@pytest.mark.parametrize("name", ["bank", "bursts", "demo", "wide", "paper", "nearest"])
def test_version_1_files_keep_their_hash_and_answer_as_they_did(name, tmp_path):
    """Release 0.1.0 made the files and the answers: a row for each decision, and last for `finish`."""
    answers = np.load(VERSION_1 / "answers.npz")
    save_model(load_model(VERSION_1 / f"{name}.mgm"), tmp_path / "again.mgm")
    for model in map(load_model, (VERSION_1 / f"{name}.mgm", tmp_path / "again.mgm")):
        assert model.hash == answers[f"{name}_hash"]
        assert model.taught_labels == (("taught",) if name in ("bank", "paper", "nearest") else ())
        for stream in [Stream(model)] + ([] if name == "nearest" else [CompiledStream(model)]):
            decisions = [*stream.push(answers[f"{name}_samples"]), stream.finish()]
            rows = [[each.sample, each.index, each.event_index, each.repetitions, *each.scores] for each in decisions]
            assert rows == answers[f"{name}_decisions"].tolist()


TASKS = dict.fromkeys(["activities", "counts", "invariants", "paper"], "activities")
TASKS |= {"machine": "machine", "clips": "clips", "gestures": "gestures", "lessons": "gestures"}


@pytest.mark.parametrize("name", TASKS)
def test_version_2_files_and_their_bytes_keep_their_hash_and_answer_as_they_did(name, tmp_path):
    """Release 0.2.0 made the files, the bytes and the answers."""
    answers = np.load(VERSION_2 / "answers.npz")
    samples, expected = answers[f"{name}_samples"], answers[f"{name}_decisions"].tolist()
    save_model(load_model(VERSION_2 / f"{name}.mgm"), tmp_path / "again.mgm")
    model = load_model(tmp_path / "again.mgm")
    assert (model.hash, model.task) == (answers[f"{name}_hash"], TASKS[name])
    for stream in Stream(model), CompiledStream(model):
        decisions = [*stream.push(samples), stream.finish()]
        assert [[d.sample, d.index, d.event_index, d.repetitions, *d.scores] for d in decisions] == expected
    if model.has_bytes:
        rows = Loaded(model, (VERSION_2 / f"{name}.bin").read_bytes()).push(samples)
        assert [row[:4] + row[5:] for row in rows] == expected[:-1]
