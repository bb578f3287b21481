"""Model files. docs/formats.md specifies the bytes."""

import hashlib
import os
import struct
from pathlib import Path

import msgspec

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_file
from tinymgm_codegen.limits import MAX_MODEL_BYTES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import decode_array, encode_array
from tinymgm_codegen.model.migration import migrated

MAGIC = b"\x89MGM\r\n"
FORMAT_VERSION = 3
_HEADER = struct.Struct(f"<{len(MAGIC)}sH")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def encode_model(model: Model) -> bytes:
    body = _HEADER.pack(MAGIC, FORMAT_VERSION) + msgspec.msgpack.encode(model, enc_hook=encode_array)
    return body + hashlib.sha256(body).digest()


def decode_model(content: bytes, source: object) -> Model:
    if not content.startswith(MAGIC):
        cause = "is not a tinymgm model" if content else "is empty"
        raise InputError(f"{source}: {cause}; make one with `tinymgm train`")
    body, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
    if len(body) < _HEADER.size or hashlib.sha256(body).digest() != checksum:
        raise InputError(f"{source}: the model is damaged (its checksum is wrong); copy or train it again")
    _, version = _HEADER.unpack_from(body)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{source}: the model's format, version {version}, is newer than this tinymgm reads; upgrade tinymgm"
        )
    try:
        fields = body[_HEADER.size :]
        if version < FORMAT_VERSION:
            fields = msgspec.msgpack.encode(migrated(msgspec.msgpack.decode(fields, type=dict), version))
        return msgspec.msgpack.decode(fields, type=Model, dec_hook=decode_array)
    except (msgspec.DecodeError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{source}: the model is not valid ({error}); train it again") from error


def is_model_file(path: Path) -> bool:
    if path.suffix.lower() == ".mgm":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def check_replaceable(path: Path) -> None:
    """Refuse to overwrite what is not a model, so that a mistyped name cannot destroy a recording."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file, such as model.mgm")
    if path.is_file() and path.stat().st_size and not is_model_file(path):
        raise InputError(f"{path}: is not a model, so it is not replaced; choose another name, such as model.mgm")


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    check_replaceable(Path(path))
    content = encode_model(model)
    if len(content) > MAX_MODEL_BYTES:
        raise InputError(f"{path}: the model is over the limit of {MAX_MODEL_BYTES >> 20} MB; train on less data")
    write_file(Path(path), content)


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        if Path(path).stat().st_size > MAX_MODEL_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_MODEL_BYTES >> 20} MB for a model; check the name")
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read the model ({error.strerror}); check the name") from error
    return decode_model(content, path)
