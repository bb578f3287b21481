"""The two small libraries that come beside the scorer: the serial link, and resampling and scaling of readings."""

from tinymgm_codegen import protocol
from tinymgm_codegen.sources import firmware_files, render
from tinymgm_codegen.targets.c import with_scorer


def link_files() -> dict[str, str]:
    """Both libraries' headers. They are the same for every model, and cost nothing unless a program includes them."""
    generated = {"mgm_protocol.h": render("link/mgm_protocol.h.j2", protocol=protocol)}
    return with_scorer(firmware_files("link/*.h", "input/*.h") | generated)
