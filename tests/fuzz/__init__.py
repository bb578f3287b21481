"""Fuzzers: python -m tests.fuzz TARGET --seconds N

A target is a module here with `seeds()`, a list of good inputs, and one of:
- `c_files()`: a flat folder, by file name, that defines LLVMFuzzerTestOneInput. It runs under ASan and UBSan.
- `fuzz(data)`: Python, which runs under atheris. Any exception is a finding.
"""

import pkgutil

TARGETS = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith(("_", "test_"))]
