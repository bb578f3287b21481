"""Compiling C for this computer, into a cache that only this user can write to."""

import hashlib
import os
import platform
import shutil
import sys
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tinymgm_codegen.compilers import cache_folder, check_private, run_compiler, zig_command
from tinymgm_codegen.errors import TinymgmError

LIBRARY_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
KEPT_LIBRARIES = 200
_FLAGS = ("-std=c99", "-O2", "-shared", "-fPIC")
# Zig takes about 100 s to build the C runtime of Windows. Our C needs nothing from it but a DLL's entry point.
_WITHOUT_WINDOWS_RUNTIME = ("-ffreestanding", "-nostdlib", "-rtlib=compiler-rt")
_DLL_ENTRY = "int DllMainCRTStartup(void *module, unsigned long reason, void *reserved) { return 1; }\n"


def desktop_compiler() -> list[str]:
    """The command that compiles C for this computer.

    Zig is preferred on macOS, where `cc` may only offer to install Xcode, and on Windows, where `cc` may be 32-bit.
    """
    zig = zig_command()
    system = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if zig and not (system and sys.platform == "linux"):
        return [*zig, "cc"]
    if system:
        return [system]
    raise TinymgmError('no C compiler found; in the tinymgm folder, run: pip install ".[firmware]"')


def compile_library(files: Mapping[str, str]) -> Path:
    """The path of a shared library compiled from `files`, which are texts by name. Only whole ones enter the cache."""
    command = [*desktop_compiler(), *_FLAGS, "-I."]
    if LIBRARY_SUFFIX == ".dll" and "ziglang" in command:
        command += _WITHOUT_WINDOWS_RUNTIME
        files = {**files, "dll_entry.c": _DLL_ENTRY}
    command += sorted(name for name in files if name.endswith(".c"))
    key = hashlib.sha256(repr((command, platform.machine(), sorted(files.items()))).encode()).hexdigest()
    folder = cache_folder()
    library = folder / f"{key[:32]}{LIBRARY_SUFFIX}"
    if not library.exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for name, text in files.items():
                Path(scratch, name).write_text(text, encoding="utf-8")
            draft = Path(scratch, library.name)
            run_compiler([*command, "-o", draft.name], Path(scratch))
            draft.chmod(0o700)
            # Another command may have built and loaded the library meanwhile, and then Windows cannot replace it.
            if not library.exists():
                draft.replace(library)
        _prune(folder)
    check_private(library)
    library.touch()
    return library


class LoadedLibrary:
    """A compiled library, loaded from a copy of its own, so that two instances do not share C's static variables."""

    def __init__(self, files: Mapping[str, str], ffi: Any) -> None:
        library = compile_library(files)
        folder = tempfile.TemporaryDirectory(dir=library.parent, ignore_cleanup_errors=True)
        self.c = ffi.dlopen(shutil.copy(library, folder.name))
        # Delete the copy at once, so that a killed process leaves nothing. On Windows that must wait for `_unload`.
        folder.cleanup()
        self.close = weakref.finalize(self, _unload, ffi, self.c, folder)


def _unload(ffi: Any, library: Any, folder: tempfile.TemporaryDirectory[str]) -> None:
    ffi.dlclose(library)
    folder.cleanup()


def _prune(folder: Path) -> None:
    """Delete all but the KEPT_LIBRARIES most recently used libraries."""
    with suppress(OSError):  # Another command is pruning too, or has the library open.
        for library in sorted(folder.glob(f"*{LIBRARY_SUFFIX}"), key=os.path.getmtime)[:-KEPT_LIBRARIES]:
            library.unlink()
