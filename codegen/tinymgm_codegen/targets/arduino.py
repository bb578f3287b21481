"""A model as an Arduino library, with examples."""

from tinymgm_codegen.model import Model
from tinymgm_codegen.sources import firmware_files
from tinymgm_codegen.targets.application import application_files
from tinymgm_codegen.targets.library import START_WITH, library_sources, rendered, under

NEXT_STEP = START_WITH


def files(model: Model, name: str) -> dict[str, str]:
    """The library's files by path.

    The wearable's own firmware goes in src/tinymgm, not src, so that its board.h cannot clash with a sketch's headers.
    """
    library = library_sources(model, name)
    loop = {path: text for path, text in application_files(model, name).items() if path not in library}
    loop |= firmware_files("boards/arduino/*", "boards/headless/no_teaching.c")
    examples = ("Classify", "Nano33BLESense", "Nano33BLESenseRev2", "XiaoNRF52840Sense")
    templates = {
        "library.properties": "arduino/library.properties",
        f"src/{name}_link.h": "arduino/link.h",
        **{f"examples/{example}/{example}.ino": f"arduino/{example}.ino" for example in examples},
    }
    gyroscope = len(model.signal.channels) == 6
    return under("src", library | under("tinymgm", loop)) | rendered(model, name, templates, gyroscope=gyroscope)
