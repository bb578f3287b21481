"""Running a C compiler, and finding a cache folder for its output that no other user can change."""

import atexit
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import platformdirs

from tinymgm_codegen.errors import TinymgmError

_PROBE_BYTES = 2**20


def zig_command() -> list[str] | None:
    return [sys.executable, "-m", "ziglang"] if importlib.util.find_spec("ziglang") else None


def run_compiler(command: Sequence[str | Path], cwd: Path) -> None:
    environment = dict(os.environ)
    if "ziglang" in command and (folder := cache_folder()) != _home_cache():
        # The user's cache folder cannot be written to, so Zig's cache, which is there by default, must move too.
        environment.setdefault("ZIG_GLOBAL_CACHE_DIR", str(folder / "zig"))
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        lines = (result.stderr + result.stdout).splitlines()
        causes = [line for line in lines if any(word in line.lower() for word in ("error", "overflow", "undefined"))]
        raise TinymgmError(f"the compiler failed: {'; '.join((causes or lines)[:3])}")


def check_private(path: Path) -> None:
    """Raise if another user could change `path`, since we run code from it.

    Nothing is checked on Windows, where a user's folders are private by default.
    """
    status = path.stat()
    if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
        raise TinymgmError(f"{path}: other users can change this, so no code is loaded from it; delete it")


def _home_cache() -> Path:
    return platformdirs.user_cache_path("tinymgm", appauthor=False)


@cache
def _temporary_cache() -> Path:
    folder = tempfile.mkdtemp(prefix="tinymgm-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def cache_folder() -> Path:
    """The user's cache folder. If that is read-only or full, a temporary one that lasts as long as this process."""
    for find_folder in (_home_cache, _temporary_cache):
        try:
            folder = find_folder()
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as probe:  # Only a write reveals a full disk or a used-up quota.
                probe.write(bytes(_PROBE_BYTES))
        except OSError as error:
            cause = error.strerror
        else:
            check_private(folder)
            return folder
    raise TinymgmError(
        f"cannot compile, since neither {_home_cache()} nor the temporary folder can be written to ({cause}); "
        "free some space, or set TMPDIR to a folder that has some"
    )
