"""Real wrist recordings to try things on: ten people doing seven shoulder exercises. See CREDIT.txt."""

from importlib.resources import files

import numpy as np

from tinymgm.signals.recording import Recording

RATE_HZ = 50.0


def excerpt() -> list[Recording]:
    with (files(__name__) / "excerpt.npz").open("rb") as file, np.load(file) as data:
        rows = zip(data["milli_g"], data["labels"].tolist(), data["people"].tolist(), strict=True)
        return [
            Recording(samples, RATE_HZ, "mg", ("x", "y", "z"), label, str(person), gravity=True)
            for samples, label, person in rows
        ]


def credit() -> str:
    return (files(__name__) / "CREDIT.txt").read_text(encoding="utf-8")
