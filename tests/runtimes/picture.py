"""Draws docs/makecode-blocks.png in MakeCode's own editor: python -m tests.runtimes.picture"""

import shutil
import tempfile
from pathlib import Path

from tests.runtimes.pxt import edit_project, open_in_editor
from tests.runtimes.subjects import export, gesture_subject
from tests.test_docs import ROOT, blocks

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export(gesture_subject()[0], "makecode", folder, name="model")
        (program,) = blocks(ROOT / "docs/classroom.md", "typescript")
        edit_project(folder / "model.mkcd", {"main.ts": program, "main.blocks": ""}, editor="tsprj")
        open_in_editor(folder / "model.mkcd", folder)
        shutil.copy(folder / "editor.png", ROOT / "docs/makecode-blocks.png")
