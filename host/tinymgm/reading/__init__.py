"""Recordings from the files that people have. docs/recordings.md describes the rules."""

from tinymgm.reading.reader import read
from tinymgm.reading.recording import Recording
from tinymgm.reading.signals import signal_warnings

__all__ = ["Recording", "read", "signal_warnings"]
