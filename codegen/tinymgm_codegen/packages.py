"""A model as a library, laid out as each build system expects, with an example."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path

from tinymgm_codegen.application import application_files
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.export import c_files, check_name
from tinymgm_codegen.files import write_files
from tinymgm_codegen.model import Model
from tinymgm_codegen.sources import firmware_files, render


def default_name(stem: str) -> str:
    """A C name that is as close to a file's as can be."""
    unaccented = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))[:40]
    try:
        check_name(name)
    except InputError:
        return f"model_{name}".rstrip("_")
    return name


def _under(folder: str, files: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{path}": text for path, text in files.items()}


def _rendered(model: Model, name: str, templates: Mapping[str, str], **values: str) -> dict[str, str]:
    return {
        path: render(f"packages/{template}.j2", model=model, name=name, NAME=name.upper(), **values)
        for path, template in templates.items()
    }


def _arduino(model: Model, name: str) -> dict[str, str]:
    """The loop has a folder of its own, to keep names such as board.h off every sketch's include path."""
    scorer = c_files(model, name)
    loop = {path: text for path, text in application_files(model, name).items() if path not in scorer}
    loop |= firmware_files("boards/arduino/*", "boards/headless/no_teaching.c")
    examples = ("Classify", "Nano33BLESense", "Nano33BLESenseRev2", "XiaoNRF52840Sense")
    templates = {
        "library.properties": "arduino/library.properties",
        f"src/{name}_link.h": "arduino/link.h",
        **{f"examples/{example}/{example}.ino": f"arduino/{example}.ino" for example in examples},
    }
    return _under("src", scorer | _under("tinymgm", loop)) | _rendered(model, name, templates)


def _platformio(model: Model, name: str) -> dict[str, str]:
    templates = {
        "library.json": "platformio/library.json",
        "examples/classify/platformio.ini": "platformio/platformio.ini",
        "examples/classify/src/main.c": "example.c",
    }
    return _under("src", c_files(model, name)) | _rendered(model, name, templates, entry="main")


def _zephyr(model: Model, name: str) -> dict[str, str]:
    templates = {
        **{f"zephyr/{file}": f"zephyr/{file}" for file in ("module.yml", "CMakeLists.txt", "Kconfig")},
        "samples/classify/CMakeLists.txt": "zephyr/sample.cmake",
        "samples/classify/prj.conf": "zephyr/prj.conf",
        "samples/classify/src/main.c": "example.c",
    }
    return _under("src", c_files(model, name)) | _rendered(model, name, templates, entry="main")


def _esp_idf(model: Model, name: str) -> dict[str, str]:
    templates = {
        "CMakeLists.txt": "esp-idf/component.cmake",
        "idf_component.yml": "esp-idf/idf_component.yml",
        "examples/classify/CMakeLists.txt": "esp-idf/project.cmake",
        "examples/classify/main/CMakeLists.txt": "esp-idf/main.cmake",
        "examples/classify/main/main.c": "example.c",
    }
    return _under("src", c_files(model, name)) | _rendered(model, name, templates, entry="app_main")


FORMATS: dict[str, Callable[[Model, str], dict[str, str]]] = {
    "c": c_files,
    "arduino": _arduino,
    "platformio": _platformio,
    "zephyr": _zephyr,
    "esp-idf": _esp_idf,
}


def write_package(model: Model, name: str, layout: str, folder: Path) -> tuple[list[Path], list[Path]]:
    """The files written, and the examples kept: those are there to be edited, so they are never replaced."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a folder")
    files, kept = {}, []
    for inner, text in FORMATS[layout](model, name).items():
        path = folder / inner
        if inner.startswith(("examples/", "samples/")) and path.is_file() and path.read_bytes() != text.encode():
            kept.append(path)
        else:
            files[path] = text
    write_files(files)
    return list(files), kept
