"""A model as an ESP-IDF component, with an example."""

from tinymgm_codegen.model import Model
from tinymgm_codegen.targets.library import START_WITH, library_sources, rendered, under

NEXT_STEP = START_WITH


def files(model: Model, name: str) -> dict[str, str]:
    templates = {
        "CMakeLists.txt": "esp-idf/component.cmake",
        "idf_component.yml": "esp-idf/idf_component.yml",
        "examples/classify/CMakeLists.txt": "esp-idf/project.cmake",
        "examples/classify/main/CMakeLists.txt": "esp-idf/main.cmake",
        "examples/classify/main/main.c": "example.c",
    }
    return under("src", library_sources(model, name)) | rendered(model, name, templates, entry="app_main")
