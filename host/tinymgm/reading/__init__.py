"""Reads recordings from files, as apps and loggers write them. docs/recordings.md describes the rules."""

from tinymgm.reading.reader import read
from tinymgm.reading.series import Series, is_series, read_series
from tinymgm.signals.expectations import signal_warnings
from tinymgm.signals.recording import Recording

__all__ = ["Recording", "Series", "is_series", "read", "read_series", "signal_warnings"]
