"""What is hashed for a model from a version 1 file. Its hash must not change, as boards and stores know it by that."""

from typing import TYPE_CHECKING, Any

import msgspec

from tinymgm_codegen.model.arrays import encode_array

if TYPE_CHECKING:
    from tinymgm_codegen.model import Model

# Every key that version 1 had in a model's signal, scorer, decider and counter.
_KEYS = frozenset(
    """
    rate_hz unit channels scales gravity peak postures
    kind tick_shift streams views tables learning most_jitter spare surprises gains untaught newcomer
    grid delay dimension tau bins joint radius slot_count trained capacity pools grows slide alpha beta restart
    spans type hop motion gap shortest longest motion_ranges background_bias sure_margin
    tick_samples dead_band
    """.split()  # noqa: SIM905
)


def version_1_content(model: "Model") -> bytes:
    """What version 1 hashed: the model's main parts as MessagePack, without the fields that version 1 lacked."""
    parts = (model.signal, model.labels, model.scorer, model.decider, model.counter)
    plain = msgspec.msgpack.decode(msgspec.msgpack.encode(parts, enc_hook=encode_array))
    return msgspec.msgpack.encode([_known(part) for part in plain])


def _known(part: Any) -> Any:
    return {key: _known(value) for key, value in part.items() if key in _KEYS} if isinstance(part, dict) else part
