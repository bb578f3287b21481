"""Compiling C for this computer, into a cache that only this user can write to."""

import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs

from tinymgm_codegen.errors import TinymgmError

LIBRARY_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
KEPT_LIBRARIES = 200
_FLAGS = ("-std=c99", "-O2", "-shared", "-fPIC")


def zig_command() -> list[str] | None:
    return [sys.executable, "-m", "ziglang"] if importlib.util.find_spec("ziglang") else None


def desktop_compiler() -> list[str]:
    """Zig comes first on macOS, where `cc` may only offer Xcode, and on Windows, where it may be 32-bit."""
    zig = zig_command()
    system = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if zig and not (system and sys.platform == "linux"):
        return [*zig, "cc"]
    if system:
        return [system]
    raise TinymgmError('no C compiler found; in the tinymgm folder, run: pip install ".[firmware]"')


def run_compiler(command: Sequence[str | Path], cwd: Path) -> None:
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        lines = (result.stderr + result.stdout).splitlines()
        causes = [line for line in lines if any(word in line.lower() for word in ("error", "overflow", "undefined"))]
        raise TinymgmError(f"the compiler failed: {'; '.join((causes or lines)[:3])}")


def _check_private(path: Path) -> None:
    """A library is code that we run. On Windows the cache lies in the user's profile, which is private already."""
    status = path.stat()
    if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
        raise TinymgmError(f"{path}: other users can change this, so no code is loaded from it; delete it")


def cache_folder() -> Path:
    folder = platformdirs.user_cache_path("tinymgm", appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _check_private(folder)
    return folder


def compile_library(files: Mapping[str, str]) -> Path:
    """A shared library of the .c files among `files`. It appears in the cache whole or not at all."""
    command = [*desktop_compiler(), *_FLAGS, "-I.", *sorted(name for name in files if name.endswith(".c"))]
    key = hashlib.sha256(repr((command, platform.machine(), sorted(files.items()))).encode()).hexdigest()
    cache = cache_folder()
    library = cache / f"{key[:32]}{LIBRARY_SUFFIX}"
    if not library.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            for name, text in files.items():
                Path(scratch, name).write_text(text, encoding="utf-8")
            draft = Path(scratch, library.name)
            run_compiler([*command, "-o", draft.name], Path(scratch))
            draft.chmod(0o700)
            if not library.exists():  # Windows cannot replace one that another command has loaded meanwhile
                draft.replace(library)
        _prune(cache)
    _check_private(library)
    library.touch()
    return library


class LoadedLibrary:
    """A library is loaded once per path, static variables and all, so each of these loads a copy of its own."""

    def __init__(self, files: Mapping[str, str], ffi: Any) -> None:
        library = compile_library(files)
        folder = tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True)
        self.c = ffi.dlopen(shutil.copy(library, folder.name))
        folder.cleanup()  # now, so that a kill leaves nothing; Windows allows it only after closing
        self.close = weakref.finalize(self, _unload, ffi, self.c, folder)


def _unload(ffi: Any, library: Any, folder: tempfile.TemporaryDirectory[str]) -> None:
    ffi.dlclose(library)
    folder.cleanup()


def _prune(cache: Path) -> None:
    """Drop the libraries used longest ago."""
    try:
        for library in sorted(cache.glob(f"*{LIBRARY_SUFFIX}"), key=os.path.getmtime)[:-KEPT_LIBRARIES]:
            library.unlink()
    except OSError:
        return  # another command is pruning too, or has the library open
