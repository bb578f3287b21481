"""Writing a MakeCode project, which is a set of text files, as one .mkcd file, and reading one from a .mkcd or HEX."""

import json
import lzma
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from tinymgm_codegen.errors import InputError

_EDITOR_VERSION = "7.0.0"  # The MakeCode version that we claim. Editors of an earlier major version refuse it.
_SOURCE_MARK = bytes.fromhex("41140E2FB82FA2BB")
_SOURCE_HEADER = struct.Struct("<8sHH4x")  # _SOURCE_MARK, then the bytes of metadata and of compressed project
_SOURCE_RECORD = 0x0E
_MOST_BYTES = 32 * 2**20  # the most that is read of a file, and the most that it may unpack to


class Project(NamedTuple):
    name: str
    files: dict[str, str]
    editor: str = "blocksprj"
    is_starter: bool = False  # whether it is the example program that tinymgm exports, with no change by a user


class _Meta(msgspec.Struct, rename="camel"):
    name: str = ""
    editor: str = "blocksprj"
    header_size: int = 0
    tinymgm_starter: int = -1  # the files' CRC-32 when exported, if they were tinymgm's example program; else -1


class _Settings(msgspec.Struct):
    """What a project's pxt.json must have."""

    dependencies: dict[str, str]
    files: list[str]


class _File(msgspec.Struct):
    meta: _Meta
    source: str


def project_text(project: Project) -> str:
    """The text of a .mkcd file. It is ASCII, because the editor reads each byte of such a file as a character."""
    meta = {"cloudId": "pxt/microbit", "targetVersions": {"target": _EDITOR_VERSION}}
    meta |= {"editor": project.editor, "name": project.name}
    source = json.dumps(project.files)
    starter = {"tinymgmStarter": zlib.crc32(source.encode())} if project.is_starter else {}
    return json.dumps({"meta": meta | starter, "source": source})


def read_project(path: Path) -> Project:
    """The project in a HEX that the editor downloaded, or in a .mkcd file."""
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES)
        meta, source = _from_hex(content) if content.startswith(b":") else _from_mkcd(content)
        files = msgspec.json.decode(source, type=dict[str, str])
        msgspec.json.decode(files["pxt.json"], type=_Settings)
    except OSError as error:
        raise InputError(f"{path}: cannot read ({error.strerror}); check the name after --program") from error
    except (ValueError, LookupError, RecursionError, lzma.LZMAError, struct.error, msgspec.DecodeError) as error:
        raise InputError(
            f"{path}: holds no MakeCode project; give --program the .hex that MakeCode's Download button saves"
        ) from error
    return Project(meta.name, files, meta.editor, meta.tinymgm_starter == zlib.crc32(source.encode()))


def _unpacked(packed: bytes) -> str:
    """Decompress LZMA data to text. MakeCode encodes each half of a surrogate pair apart, and `_paired` joins them."""
    data = lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=4 * _MOST_BYTES).decompress(packed, _MOST_BYTES)
    return data.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")


def _paired(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def _from_mkcd(content: bytes) -> tuple[_Meta, str]:
    file = msgspec.json.decode(content if content.startswith(b"{") else _paired(_unpacked(content)), type=_File)
    return file.meta, file.source


def _from_hex(content: bytes) -> tuple[_Meta, str]:
    """The project's metadata and its files as JSON, which a HEX holds in records of the type _SOURCE_RECORD."""
    records = (bytes.fromhex(line[1:]) for line in content.decode("ascii").split())
    data = b"".join(record[4:-1] for record in records if record[3] == _SOURCE_RECORD)
    data = data[data.index(_SOURCE_MARK) :]
    _, description_size, packed_size = _SOURCE_HEADER.unpack_from(data)
    data = data[_SOURCE_HEADER.size :]
    description = msgspec.json.decode(data[:description_size], type=_Meta)
    text = _unpacked(data[description_size : description_size + packed_size])
    header, source = text[: description.header_size], text[description.header_size :]
    return msgspec.json.decode(_paired(header), type=_Meta) if header else description, _paired(source)
