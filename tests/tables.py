"""A small known motion, and ways to write it down."""

import numpy as np

from tinymgm import read

COUNT = 120
SECONDS = np.arange(COUNT) / 50
MG = np.rint(np.sin(SECONDS[:, None] * [9, 7, 5] + [1, 2, 3]) * [300, 200, 100] + [12, -40, 998]).astype(int)
PLAIN_HEADER = "time_s,x_mg,y_mg,z_mg"


def lines(row, header=None, samples=MG):
    """`row` is a format. It may use n, t (s), ms, clock, x y z (mg), gx gy gz (g) and ax ay az (m/s²)."""
    written = [] if header is None else [header]
    for n, mg in enumerate(samples.tolist()):
        fields = {"n": n, "t": n / 50, "ms": n * 20, "clock": f"{n // 3000:02}:{n % 3000 / 50:06.3f}"}
        for axis, value in zip("xyz", mg, strict=True):
            fields |= {axis: value, f"g{axis}": value / 1000, f"a{axis}": round(value * 0.00980665, 5)}
        written.append(row.format(**fields) if isinstance(row, str) else row(**fields))
    return written


def plain(samples=MG):
    return lines("{t},{x},{y},{z}", PLAIN_HEADER, samples)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "\n".join(content) + "\n" if isinstance(content, list) else content
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def read_text(folder, content, name="take.csv", **options):
    return read(write(folder / name, content), **options)


def assert_is_the_motion(recordings):
    (recording,) = recordings
    assert (recording.rate_hz, recording.unit, recording.channels) == (50, "mg", ("x", "y", "z"))
    np.testing.assert_allclose(recording.samples, MG, atol=0.01)
