"""Writing that leaves earlier files whole after a kill or a full disk."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from tinymgm_codegen.errors import TinymgmError


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Replace the files, but only once every one of them is safely on disk under a draft name."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise TinymgmError(f"{path}: is a folder; name a file")
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".{secrets.token_hex(8)}.draft")
            with drafts[path].open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise TinymgmError(
            f"{path}: cannot write ({error.strerror}); free some space or choose another place"
        ) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    write_files({path: content})
