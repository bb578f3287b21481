"""A model as a PlatformIO library, with an example."""

from tinymgm_codegen.model import Model
from tinymgm_codegen.targets.library import START_WITH, library_sources, rendered, under

NEXT_STEP = START_WITH


def files(model: Model, name: str) -> dict[str, str]:
    templates = {
        "library.json": "platformio/library.json",
        "examples/classify/platformio.ini": "platformio/platformio.ini",
        "examples/classify/src/main.c": "example.c",
    }
    return under("src", library_sources(model, name)) | rendered(model, name, templates, entry="main")
