import errno
import sys
from concurrent.futures import ThreadPoolExecutor

import cffi
import pytest

from tests.models import random_model
from tinymgm.bridge import open_link
from tinymgm.device.desktop import desktop_files
from tinymgm_codegen import compilers
from tinymgm_codegen.build import desktop
from tinymgm_codegen.build.desktop import compile_library
from tinymgm_codegen.errors import TinymgmError

SOURCE = {"answer.c": "int answer(void) { return 42; }"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(compilers.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


def test_builds_at_the_same_time_leave_one_whole_library(cache):
    with ThreadPoolExecutor(4) as pool:
        (library,) = set(pool.map(compile_library, [SOURCE] * 4))
    ffi = cffi.FFI()
    ffi.cdef("int answer(void);")
    assert ffi.dlopen(str(library)).answer() == 42
    assert list(cache.iterdir()) == [library]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permission bits")
def test_nothing_that_others_can_write_to_is_loaded(cache):
    for path in (compile_library(SOURCE), cache):
        path.chmod(0o777)
        with pytest.raises(TinymgmError, match="other users can change"):
            compile_library(SOURCE)
        path.chmod(0o700)


def test_the_cache_keeps_only_the_latest(cache, monkeypatch):
    monkeypatch.setattr(desktop, "KEPT_LIBRARIES", 1)
    compile_library(SOURCE)
    latest = compile_library({"other.c": "int other;"})
    assert list(cache.iterdir()) == [latest]


def test_the_compilers_message_is_passed_on():
    with pytest.raises(TinymgmError, match=r"the compiler failed: .*broken\.c"):
        compile_library({"broken.c": "not C"})


def test_no_compiler_names_the_extra(monkeypatch):
    monkeypatch.setattr(desktop, "zig_command", lambda: None)
    monkeypatch.setattr(desktop.shutil, "which", lambda name: None)
    with pytest.raises(TinymgmError, match=r"pip install .*firmware"):
        compile_library(SOURCE)


def test_emu_works_when_the_cache_folder_cannot_be_made(cache):
    cache.write_text("A file in its place stops even root, which permission bits would not.")
    with open_link("emu://") as link:
        assert link.status.model_hash == 0


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_full_disk_is_avoided_or_named(cache, monkeypatch, everywhere):
    real = desktop.tempfile.TemporaryFile

    def on_a_full_disk(dir):
        if everywhere or dir == cache:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(dir=dir)

    monkeypatch.setattr(desktop.tempfile, "TemporaryFile", on_a_full_disk)
    if everywhere:
        with pytest.raises(TinymgmError, match=r"^cannot compile.*No space left"), open_link("emu://"):
            pass
    else:
        assert compile_library(SOURCE).parent != cache


def test_a_library_for_windows_is_built_without_its_slow_runtime(monkeypatch):
    pytest.importorskip("ziglang")
    monkeypatch.setattr(desktop, "LIBRARY_SUFFIX", ".dll")
    monkeypatch.setattr(
        desktop, "desktop_compiler", lambda: [*desktop.zig_command(), "cc", "--target=x86_64-windows-gnu"]
    )
    library = compile_library(desktop_files(random_model(1, learnable=True))).read_bytes()
    assert library.startswith(b"MZ") and b"desktop_run\0" in library
    assert b"kernel32" not in library.lower()  # The runtime would import it.
