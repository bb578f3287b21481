"""A model as a Zephyr module, with a sample."""

from tinymgm_codegen.model import Model
from tinymgm_codegen.targets.library import START_WITH, library_sources, rendered, under

NEXT_STEP = START_WITH


def files(model: Model, name: str) -> dict[str, str]:
    templates = {
        **{f"zephyr/{file}": f"zephyr/{file}" for file in ("module.yml", "CMakeLists.txt", "Kconfig")},
        "samples/classify/CMakeLists.txt": "zephyr/sample.cmake",
        "samples/classify/prj.conf": "zephyr/prj.conf",
        "samples/classify/src/main.c": "example.c",
    }
    return under("src", library_sources(model, name)) | rendered(model, name, templates, entry="main")
