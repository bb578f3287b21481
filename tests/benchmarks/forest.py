"""The rival: window features before a random forest, which emlearn turns into C.

For accuracy it has 18 features of shape beside the 27 of c/features.c. Its cost is measured without those.
"""

from pathlib import Path

import cffi
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from tests.benchmarks.protocol import shortened
from tinymgm_codegen.build.desktop import compile_library

DEPTHS = {10: 10, 30: 12}  # by number of trees
FEATURES_C = Path(__file__).parent / "c" / "features.c"
_STATE = '#include "window_features.h"\nstatic features_state state;\nvoid start(void) { features_init(&state); }\n'


def features(piece):
    """Those of c/features.c in floats, for pieces of any length."""
    axes = np.asarray(piece, float)
    signals = np.vstack([axes.T, np.sqrt((axes**2).sum(axis=1))])
    swings = signals - signals.mean(axis=1, keepdims=True)
    spreads = signals.std(axis=1)
    correlations = swings @ swings.T / len(axes) / np.maximum(np.outer(spreads, spreads), 1e-9)
    steps = np.abs(np.diff(signals)).sum(axis=1) / max(len(axes) - 1, 1)
    crossings = np.diff(swings < 0).sum(axis=1)
    extremes = signals.min(axis=1), signals.max(axis=1)
    return np.r_[signals.mean(axis=1), spreads, *extremes, steps, crossings, correlations[np.triu_indices(3, 1)]]


def shape(piece):
    """How far each axis lies from its mean in each sixth of the piece, from which a forest can tell order."""
    return shortened(piece - np.mean(piece, axis=0), 6).ravel()


def features_of(pieces):
    return np.array([np.r_[features(piece), shape(piece)] for piece in pieces])


def grown(rows, labels, trees, seed):
    return RandomForestClassifier(trees, max_depth=DEPTHS[trees], random_state=seed).fit(rows, labels)


def _integer_features(windows):
    wrapper = """const int16_t *extract_from(const int16_t *samples) {
        start();
        while (!features_push(&state, samples)) samples += 3;
        return state.values;
    }"""
    ffi = cffi.FFI()
    ffi.cdef("const int16_t *extract_from(const int16_t *samples);")
    library = ffi.dlopen(
        str(compile_library({"window_features.h": FEATURES_C.read_text(), "main.c": _STATE + wrapper}))
    )
    return [ffi.unpack(library.extract_from(ffi.from_buffer("int16_t[]", each.copy())), 27) for each in windows]


def harness(windows, trees):
    """The C of a forest on windows of 128 samples, with the functions that `cortex.measure` calls."""
    return harness_of(grown(_integer_features(windows.recordings), windows.labels, trees, 0), FEATURES_C.read_text())


def harness_of(forest, features_c):
    import emlearn

    for tree in forest.estimators_:  # emlearn truncates thresholds and compares with <, where scikit-learn has <=
        tree.tree_.threshold[:] = np.floor(tree.tree_.threshold) + 1
    code = emlearn.convert(forest, method="inline", dtype="int16_t").save(name="forest")
    step = """#include "forest.h"
    int step(const int16_t *sample) { return features_push(&state, sample) ? forest_predict(state.values, 27) : -2; }
    int step_block(const int16_t *samples, size_t count) {
        const int answer = features_push_block(&state, samples, &count) ? forest_predict(state.values, 27) + 2 : 0;
        return (int)count << 8 | answer;
    }
    """
    headers = {path.name: path.read_text() for path in Path(emlearn.includedir).glob("*.h")}
    return headers | {"window_features.h": features_c, "forest.h": code, "harness.c": _STATE + step}
