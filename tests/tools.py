"""Outside programs that some tests need."""

import os
import shutil

import pytest


def require(*programs):
    """Skip where a program is missing; under CI, fail."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        reason = f"not installed: {', '.join(missing)} (.ci/run lists the packages)"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
