"""The C that ships with the package: fixed sources from firmware/, and templates."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

FIRMWARE = Path(str(files("tinymgm_firmware")))


def firmware_files(*patterns: str) -> dict[str, str]:
    """The text of each file under firmware/ that matches a glob pattern, keyed by its name without folders."""
    return {
        path.name: path.read_text(encoding="utf-8") for pattern in patterns for path in sorted(FIRMWARE.glob(pattern))
    }


def c_string(text: str) -> str:
    """`text` as a C string literal, safe even in a comment. All but letters, digits and a few marks are escaped."""
    plain = b" _-.,:+=&()"
    return '"' + "".join(chr(b) if bytes([b]).isalnum() or b in plain else f"\\{b:03o}" for b in text.encode()) + '"'


def typescript_string(text: str) -> str:
    """`text` as a TypeScript literal, safe even in a comment. All but letters, digits and spaces are escaped."""
    units = memoryview(text.encode("utf-16")).cast("H")[1:]
    return '"' + "".join(chr(u) if u < 128 and (chr(u).isalnum() or u == 32) else f"\\u{u:04x}" for u in units) + '"'


@cache
def _templates() -> Any:
    import jinja2  # imported late to keep `--help` quick, which loads this module to list the boards

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tinymgm_codegen"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(c_string=c_string, python_string=ascii, typescript_string=typescript_string)
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)
