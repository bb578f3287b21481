"""The formats that hold a model as C: a flat folder, and a library with examples for each of four build systems."""

from collections.abc import Mapping
from dataclasses import dataclass

from tinymgm_codegen.model import Model
from tinymgm_codegen.sources import firmware_files, render
from tinymgm_codegen.targets.application import application_files
from tinymgm_codegen.targets.c import c_files
from tinymgm_codegen.targets.link import link_files


def rendered(model: Model, name: str, templates: Mapping[str, str], **values: object) -> dict[str, str]:
    """The text of each file by its path, in which {} is the name. `templates` lie under templates/packages/."""
    return {
        path.format(name): render(f"packages/{template}.j2", model=model, name=name, NAME=name.upper(), **values)
        for path, template in templates.items()
    }


@dataclass(frozen=True)
class Library:
    NEXT_STEP = "Include {name}.h, and start with {name}_init and {name}_push."

    templates: Mapping[str, str]  # of the build files and the examples, by their paths
    sources: str = "src/"  # where the C goes: the model, the scorer, the link, and the resampling and scaling of input
    entry: str = "main"  # the function at which an example starts
    wearable: bool = False  # whether the wearable's own firmware comes too

    def files(self, model: Model, name: str) -> dict[str, str]:
        sources = c_files(model, name) | link_files()
        if self.wearable:
            loop = application_files(model, name) | firmware_files("boards/arduino/*", "boards/headless/no_teaching.c")
            # It has a folder of its own, so that its board.h cannot clash with a sketch's headers.
            sources |= {f"tinymgm/{path}": text for path, text in loop.items() if path not in sources}
        others = rendered(model, name, self.templates, entry=self.entry)
        return {self.sources + path: text for path, text in sources.items()} | others


_SKETCHES = ("Classify", "Nano33BLESense", "Nano33BLESenseRev2", "XiaoNRF52840Sense")

PLAIN = Library({}, sources="")
ARDUINO = Library(
    {
        "library.properties": "arduino/library.properties",
        "src/{}_link.h": "arduino/link.h",
        **{f"examples/{sketch}/{sketch}.ino": f"arduino/{sketch}.ino" for sketch in _SKETCHES},
    },
    wearable=True,
)
PLATFORMIO = Library(
    {
        "library.json": "platformio/library.json",
        "examples/classify/platformio.ini": "platformio/platformio.ini",
        "examples/classify/src/main.c": "example.c",
    }
)
ZEPHYR = Library(
    {
        **{f"zephyr/{file}": f"zephyr/{file}" for file in ("module.yml", "CMakeLists.txt", "Kconfig")},
        "samples/classify/CMakeLists.txt": "zephyr/sample.cmake",
        "samples/classify/prj.conf": "zephyr/prj.conf",
        "samples/classify/src/main.c": "example.c",
    }
)
ESP_IDF = Library(
    {
        "CMakeLists.txt": "esp-idf/component.cmake",
        "idf_component.yml": "esp-idf/idf_component.yml",
        "examples/classify/CMakeLists.txt": "esp-idf/project.cmake",
        "examples/classify/main/CMakeLists.txt": "esp-idf/main.cmake",
        "examples/classify/main/main.c": "example.c",
    },
    entry="app_main",
)
