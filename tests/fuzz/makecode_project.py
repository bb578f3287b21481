"""The reader of the MakeCode projects that `export --program` takes."""

import json
import lzma
import struct
import tempfile
from pathlib import Path

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.targets.makecode_project import Project, project_text, read_project

_FOLDER = tempfile.TemporaryDirectory()
_FILES = {"pxt.json": '{"dependencies": {"core": "*"}, "files": ["main.ts"]}', "main.ts": "// 走 👋"}


def _packed(text):
    return lzma.compress(text.encode(), lzma.FORMAT_ALONE, preset=0)


def seeds():
    text = project_text(Project("wave", _FILES))
    description, packed = b'{"headerSize": 13}', _packed('{"name": "a"}' + json.dumps(_FILES))
    source = bytes.fromhex("41140E2FB82FA2BB") + struct.pack("<HH4x", len(description), len(packed))
    return [text.encode(), _packed(text), f":1000000E{(source + description + packed).hex()}00\n".encode()]


def fuzz(data):
    path = Path(_FOLDER.name, "project")
    path.write_bytes(data)
    try:
        project = read_project(path)
    except InputError:
        return
    path.write_text(project_text(project), "ascii")
    assert read_project(path) == project
