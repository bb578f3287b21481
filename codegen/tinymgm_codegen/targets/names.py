"""The name that an export takes from its model's file."""

import re
import unicodedata
import zlib

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.targets.c import check_name


def default_name(stem: str) -> str:
    """A valid C name that is as close as possible to `stem`, the name of the model's file without its suffix."""
    decomposed = unicodedata.normalize("NFKD", stem)
    words = re.findall(r"[A-Za-z0-9]+", decomposed.encode("ascii", "ignore").decode())
    name = "_".join(words)[:40]
    if any(not character.isascii() and unicodedata.category(character)[0] in "LNS" for character in decomposed):
        # Letters, digits or symbols outside ASCII were dropped, so a checksum keeps different stems' names apart.
        name = f"{name[:32] or 'model'}_{zlib.crc32(decomposed.encode(errors='backslashreplace')):08x}"
    try:
        check_name(name)
    except InputError:
        return f"model_{name}".rstrip("_")
    return name
