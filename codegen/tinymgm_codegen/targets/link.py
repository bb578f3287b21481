"""The two small libraries that come beside the scorer: the serial link, and resampling and scaling of readings."""

from tinymgm_codegen import protocol
from tinymgm_codegen.sources import firmware_files, render
from tinymgm_codegen.targets.c import with_scorer


def link_files() -> dict[str, str]:
    """They are headers that are the same for every model, so a program that does not include them pays nothing."""
    generated = {"mgm_protocol.h": render("link/mgm_protocol.h.j2", protocol=protocol)}
    return with_scorer(firmware_files("link/*.h", "input/*.h") | generated)
