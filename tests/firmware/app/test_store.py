import lzma
import struct
import tarfile
import zlib
from functools import cache
from pathlib import Path

import cffi
import numpy as np
import pytest
from msgspec.structs import replace

from tinymgm.bridge import open_link, read_taught
from tinymgm.device.protocol import Store
from tinymgm_codegen.build.desktop import compile_library
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.file import load_model
from tinymgm_codegen.sources import firmware_files
from tinymgm_codegen.targets.link import link_files

HERE = Path(__file__).parent
HASH, LABELS_SIZE, COUNTS_SIZE = 0x12345678, 32, 96
SIZE, PAGE = 512, 64
ONES = 0xFFFFFFFF


@cache
def library():
    ffi = cffi.FFI()
    ffi.cdef("""
        typedef struct { uint32_t model_hash; uint8_t *labels, *counts; uint32_t labels_size, counts_size;
                         void *meanwhile; } content_t;
        int app_store_load(content_t *), app_store_save(content_t *);
        extern uint32_t words[1024], storage_size, page_size, worn_out_bits, operation_count;
        extern struct { uint32_t erase, offset, word; } operations[1024];
    """)
    files = (
        link_files() | firmware_files("app/board.h", "store/app_store.*") | {"flash.c": (HERE / "flash.c").read_text()}
    )
    return ffi, ffi.dlopen(str(compile_library(files)))


def use(action, image, body, model_hash=HASH, worn_out_bits=0):
    """The state, the storage and the body afterwards, and the operations on the way."""
    ffi, c = library()
    words = np.frombuffer(ffi.buffer(c.words), np.uint32)[: len(image)]
    words[:] = image
    c.storage_size, c.page_size, c.operation_count, c.worn_out_bits = 4 * len(image), PAGE, 0, worn_out_bits
    labels, counts = ffi.new("uint8_t[]", body[:LABELS_SIZE]), ffi.new("uint8_t[]", body[LABELS_SIZE:])
    state = getattr(c, action)(ffi.new("content_t *", [model_hash, labels, counts, LABELS_SIZE, COUNTS_SIZE]))
    operations = [(each.erase, each.offset, each.word) for each in c.operations[0 : c.operation_count]]
    return state, words.copy(), bytes(labels)[:-1] + bytes(counts)[:-1], operations


def load(image, model_hash=HASH):
    state, _, body, operations = use("app_store_load", image, bytes(LABELS_SIZE + COUNTS_SIZE), model_hash)
    assert not operations
    assert state == Store.KEPT or not any(body)
    return body if state == Store.KEPT else Store(state)


def body(number):
    return f"lesson {number}".encode().ljust(LABELS_SIZE, b"\0") + bytes(range(number, number + COUNTS_SIZE))


def blank(word=ONES):
    return np.full(SIZE // 4, word, np.uint32)


def record(sequence, content, version=1):
    """As docs/formats.md has it."""
    head = struct.pack("<4sHHIIII", b"MGMS", version, version ^ 0xFFFF, sequence, HASH, LABELS_SIZE, COUNTS_SIZE)
    return (head + content + struct.pack("<I", zlib.crc32(head + content))).ljust(SIZE // 2, b"\xff")


def cuts(image, operations, rng):
    """The storage after a power cut before each operation, and in the midst of it."""
    image = image.copy()
    for erase, offset, word in operations:
        yield image.copy()
        span = slice(offset // 4, (offset + (PAGE if erase else 4)) // 4)
        assert erase or image[span] == ONES, "a word was written twice"
        size = len(image[span])
        some_bits = [rng.integers(2**32, size=size) for _ in range(3)]
        few_bits = [(rng.random(size) < 0.2 + 0.8 / size) << rng.integers(32, size=size) for _ in range(6)]
        whole_words = [(np.arange(size) < size / 2) * ONES, (np.arange(size) >= size / 2) * ONES]
        for done in [*some_bits, *few_bits, *(ONES ^ bits for bits in few_bits), *whole_words]:
            torn = image.copy()
            torn[span] = image[span] | done if erase else image[span] & (word | ONES ^ done)
            yield torn
        image[span] = ONES if erase else word


@pytest.mark.parametrize("untouched", [ONES, 0], ids=["a chip", "qemu"])
def test_a_power_cut_anywhere_leaves_the_old_or_the_new(untouched):
    rng = np.random.default_rng(0)
    image, old = blank(untouched), Store.EMPTY
    for number in range(1, 5):
        state, after, _, operations = use("app_store_save", image, body(number))
        assert (state, load(after)) == (Store.KEPT, body(number))
        assert len(operations) == 3 + 39
        for torn in cuts(image, operations, rng):
            survivor = load(torn)
            assert survivor in (old, body(number))
            # The next save must neither fail nor put the survivor at risk.
            state, mended, _, next_operations = use("app_store_save", torn, body(99))
            assert (state, load(mended)) == (Store.KEPT, body(99))
            torn[next_operations[0][1] // 4 :][: SIZE // 8] = ONES
            assert load(torn) == survivor
        image, old = after, body(number)


def test_version_1_is_written_and_read_as_specified():
    fixture = bytes.fromhex((HERE / "store-v1.hex").read_text())
    assert fixture == record(1, body(1)) + record(2, body(2))
    assert load(np.frombuffer(fixture, "<u4")) == body(2)
    image = use("app_store_save", use("app_store_save", blank(), body(1))[1], body(2))[1]
    assert image.astype("<u4").tobytes() == fixture


@pytest.mark.parametrize("order", [1, -1])
def test_a_newer_version_is_neither_read_nor_overwritten(order):
    image = np.frombuffer(b"".join([record(1, body(1)), record(2, body(2), version=2)][::order]), "<u4")
    assert load(image) == Store.NEWER
    state, _, _, operations = use("app_store_save", image, body(3))
    assert (state, operations) == (Store.NEWER, [])


@pytest.mark.parametrize("order", [1, -1])
def test_the_sequence_number_may_wrap(order):
    assert load(np.frombuffer(b"".join([record(ONES, body(1)), record(0, body(2))][::order]), "<u4")) == body(2)


def test_a_flipped_bit_or_another_model_is_never_loaded():
    image = np.frombuffer(record(1, body(1)) + record(2, body(2)), "<u4")
    assert load(image, HASH + 1) == Store.EMPTY
    for at in range(39):
        damaged = image.copy()
        damaged[SIZE // 8 + at] ^= 1 << at % 32
        assert load(damaged) == body(1)


@pytest.mark.parametrize("words", [0, 64])
def test_too_little_storage_is_left_alone(words):
    state, _, _, operations = use("app_store_save", blank()[:words], body(1))
    assert (state, operations) == (Store.ABSENT, [])


def test_worn_out_flash_is_reported_and_the_old_record_stays():
    image = use("app_store_save", blank(), body(1))[1]
    state, after, _, _ = use("app_store_save", image, body(2), worn_out_bits=1)
    assert (state, load(after)) == (Store.FAILED, body(1))


def test_a_store_that_0_2_0_wrote_opens_with_its_lesson_and_another_model_is_refused(tmp_path):
    with tarfile.open(HERE / "version-2/taught-microbit.tar.xz") as archive:
        for name in ("model.mgm", "taught.mgm", "store.bin"):
            (tmp_path / name).write_bytes(archive.extractfile(name).read())
    model, expected = load_model(tmp_path / "model.mgm"), load_model(tmp_path / "taught.mgm")
    port = f"emu://?store={tmp_path / 'store.bin'}"
    with open_link(port, model) as link:
        opened = read_taught(link, model)
    assert (opened.taught_labels, opened.counts) == (("twist",), expected.counts) and any(opened.counts)
    renamed = replace(model, labels=("punch", "ring"), inherited_hash=0)
    with pytest.raises(InputError, match="lessons of another model"), open_link(port, renamed):
        pass


def test_a_store_that_0_1_0_wrote_opens_with_its_lesson(tmp_path):
    """tinymgm 0.1.0 taught wave.csv to model.mgm on emu://, which wrote the store, and then saved taught.mgm."""
    fixtures = HERE.parents[1] / "codegen/version-1"
    (tmp_path / "store.bin").write_bytes(lzma.decompress((fixtures / "taught-store.bin.xz").read_bytes()))
    with tarfile.open(fixtures / "taught-microbit.tar.xz") as archive:
        for name in ("model.mgm", "taught.mgm"):
            (tmp_path / name).write_bytes(archive.extractfile(name).read())
    model, expected = load_model(tmp_path / "model.mgm"), load_model(tmp_path / "taught.mgm")
    with open_link(f"emu://?store={tmp_path / 'store.bin'}", model) as link:
        opened = read_taught(link, model)
    assert (opened.taught_labels, opened.counts) == (("wave",), expected.counts) and any(opened.counts)
