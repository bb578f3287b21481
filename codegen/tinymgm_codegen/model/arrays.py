"""Arrays inside models: how they are stored, and how they are checked."""

from typing import Any, Literal

import msgspec
import numpy as np

Array = np.ndarray  # has no type parameters, so that msgspec uses encode_array and decode_array for such fields
_Stored = tuple[Literal["|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<f4"], tuple[int, ...], bytes]


def encode_array(array: Array) -> tuple[str, tuple[int, ...], bytes]:
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return little_endian.dtype.str, array.shape, little_endian.tobytes()


def decode_array(_: type, stored: Any) -> Array:
    dtype, shape, content = msgspec.convert(stored, _Stored)
    if not all(0 <= size < 2**31 for size in shape):
        raise ValueError("an array has an impossible shape")
    return np.frombuffer(content, dtype).reshape(shape)


def require(condition: object, complaint: str) -> None:
    """Raise ValueError unless `condition` holds. When a model is loaded, that becomes a message about its file."""
    if not condition:
        raise ValueError(complaint)


def to_int16(values: Array) -> Array:
    """The values rounded to int16. Those outside its range become the nearest value inside."""
    rounded = np.rint(values)
    return rounded.clip(-32768, 32767, out=rounded).astype(np.int16, order="C")
