"""The reader of a folder's tinymgm.toml, and the changes that are written to it."""

import tempfile
from pathlib import Path

from tinymgm.folder.settings import SETTINGS_FILE, parse_settings, updated_text
from tinymgm_codegen.errors import InputError


def seeds():
    return [
        b'# mine\ntask = "gestures"\nignore = ["cooking", 0]\nfalse_events = 0.5\nflash = "8k"\nlearnable = true\n',
        b'rate = 50\nchannels = ["a", "b"]\nwindow = "2.5s"\n[days]\n2027-01-02 = ["wave.001"]\n',
        b"\xef\xbb\xbfTask = 'machine'\r\ndays = {2027-01-02 = []}\r\n",
    ]


def fuzz(data):
    try:
        before = parse_settings(data, "fuzz")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, SETTINGS_FILE).write_bytes(data)
            text = updated_text(Path(folder), {"ignore": ('a\n"b',)})
    except InputError:
        return
    after = parse_settings(text.encode(), "fuzz")
    assert repr(sorted(after.items())) == repr(sorted((before | {"ignore": ('a\n"b',)}).items()))
