import sys
from concurrent.futures import ThreadPoolExecutor

import cffi
import pytest

from tinymgm_codegen.build import desktop
from tinymgm_codegen.build.desktop import compile_library
from tinymgm_codegen.errors import TinymgmError

SOURCE = {"answer.c": "int answer(void) { return 42; }"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(desktop.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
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
