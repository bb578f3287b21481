"""What the formats that hold C have in common."""

from collections.abc import Mapping

from tinymgm_codegen.model import Model
from tinymgm_codegen.sources import render
from tinymgm_codegen.targets.c import c_files
from tinymgm_codegen.targets.link import link_files

START_WITH = "Include {name}.h, and start with {name}_init and {name}_push."


def library_sources(model: Model, name: str) -> dict[str, str]:
    """The C files of an export, by name: the model, the scorer, the link, and the resampling and scaling of input."""
    return c_files(model, name) | link_files()


def under(folder: str, files: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{path}": text for path, text in files.items()}


def rendered(model: Model, name: str, templates: Mapping[str, str], **values: object) -> dict[str, str]:
    """The text of each file by its path. `templates` gives each path's template, under templates/packages/."""
    return {
        path: render(f"packages/{template}.j2", model=model, name=name, NAME=name.upper(), **values)
        for path, template in templates.items()
    }
