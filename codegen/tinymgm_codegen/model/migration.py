"""Turning the fields of an older model file into today's, so that no other code needs to know of older versions."""

import hashlib
from typing import Any

import msgspec

# Every key that version 1 had in a model's signal, scorer, decider and counter.
_VERSION_1_KEYS = frozenset(
    """
    rate_hz unit channels scales gravity peak postures
    kind tick_shift streams views tables learning most_jitter spare surprises gains untaught newcomer
    grid delay dimension tau bins joint radius slot_count trained capacity pools grows slide alpha beta restart
    spans type hop motion gap shortest longest motion_ranges background_bias sure_margin
    tick_samples dead_band
    """.split()  # noqa: SIM905
)
_TASK_BY_WAY = {"windows": "activities", "gestures": "clips", "spotting": "gestures"}


def hash_of(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:4], "big") or 1  # 0 stands for a board without a model


def migrated(fields: dict[str, Any], version: int) -> dict[str, Any]:
    """Today's fields for those of a version 1 or 2 file. Raises LookupError or TypeError if they are not a model's."""
    # A version 2 file says whether its model came from a version 1 file.
    if fields.pop("hash_version", version) == 1:
        parts = [_as_in_version_1(fields[name]) for name in ("signal", "labels", "scorer", "decider", "counter")]
        fields["inherited_hash"] = hash_of(msgspec.msgpack.encode(parts))
    decider = dict(fields["decider"])
    way = dict(decider.pop("spans"))
    # Only the trainer for machines set a bias of 1 on a single class.
    is_machine = way["type"] == "windows" and len(fields["labels"]) == 1 and decider["background_bias"] == 1
    task = "machine" if is_machine else _TASK_BY_WAY[way["type"]]
    way["type"] = "bursts" if way["type"] == "gestures" else way["type"]
    return fields | {"decider": decider | {"way": way}, "task": task}


def _as_in_version_1(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    return {key: _as_in_version_1(value) for key, value in part.items() if key in _VERSION_1_KEYS}
