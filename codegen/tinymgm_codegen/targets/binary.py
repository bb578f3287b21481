"""A model as its bytes alone, which firmware can take without being built again."""

from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import model_bytes

NEXT_STEP = "Pass its bytes to mgm_load, which is in mgm_load.h of every C export."


def files(model: Model, name: str) -> dict[str, bytes]:
    return {f"{name}.bin": model_bytes(model)}
