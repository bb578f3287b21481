"""Writing files in such a way that a killed process or a full disk cannot damage the files that they replace."""

import hashlib
import itertools
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from tinymgm_codegen.errors import TinymgmError


def cannot_write(path: Path, error: OSError) -> TinymgmError:
    return TinymgmError(f"{path}: cannot write ({error.strerror}); free some space or choose another place")


def locked(path: Path, seconds: float = -1) -> AbstractContextManager[object]:
    """A context that keeps other commands from changing that file between this one's reading and writing it.

    It waits for them, but for no longer than any `seconds` that are given, and then raises TimeoutError.
    """
    from filelock import FileLock  # It is slow to import.

    # The lock is a file that stays behind, so it is kept out of the user's folders.
    name = hashlib.sha256(os.fsencode(f"{Path.home()}\n{path.resolve()}")).hexdigest()[:16]
    return FileLock(Path(tempfile.gettempdir(), f"tinymgm-{name}.lock"), seconds, thread_local=False)


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Replace the files, but only once every one of them is safely on disk under a draft name."""
    drafts: dict[Path, Path] = {}
    try:
        for name, content in contents.items():
            path = name.resolve() if name.is_symlink() else name
            if path.exists() and not path.is_file():
                raise TinymgmError(f"{path}: is a folder or a device; name a file")
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".{secrets.token_hex(8)}.draft")
            with drafts[path].open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, drafts[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    write_files({path: content})


def write_numbered_file(name_of: Callable[[int], Path], content: bytes) -> Path:
    """Write a new file at the first of name_of(1), name_of(2), ... that does not exist, and return its path.

    Processes that call this at the same time get different paths.
    """
    for path in map(name_of, itertools.count(1)):
        try:
            file = path.open("xb")
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise cannot_write(path, error) from error
    try:
        with file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        path.unlink()
        raise cannot_write(path, error) from error
    return path
