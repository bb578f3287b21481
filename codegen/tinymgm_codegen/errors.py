"""The errors that users are meant to read."""


class TinymgmError(Exception):
    """A failure whose one-line message names the cause and the way out."""


class InputError(TinymgmError, ValueError):
    """A file, array or setting that cannot be used."""
