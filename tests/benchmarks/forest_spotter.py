"""The rival in the all-day protocol: a forest with an everyday class, on a window as long as a gesture.

It trains on the scenes that tinymgm does, and twice more on the everyday motion that fools it most.
"""

from dataclasses import replace

import cffi
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.benchmarks import forest
from tests.benchmarks.spotter import PeakSpotter
from tinymgm.signals.bursts import moving_span
from tinymgm.training.everyday import Everyday, scenes
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.recipes import recipe_for
from tinymgm_codegen.build.desktop import compile_library
from tinymgm_codegen.model.arrays import to_int16

TREES, HOP_S, SCENES, EVERYDAY_PIECES, PIECE_S, HARD_ROUNDS = 10, 0.24, 2400, 600, 25, 2
WAIT_HOPS, APART_HOPS, SIXTHS = 2, 5, 6
_SLIDER = """#include "window_features.h"
void slide(const int16_t *samples, size_t count, int16_t *rows) {
    static features_state state;
    features_init(&state);
    for (; count--; samples += 3) {
        if (!features_push(&state, samples)) continue;
        for (int feature = 0; feature < FEATURES_COUNT; feature++) *rows++ = state.values[feature];
    }
}"""


class ForestSpotter(PeakSpotter):
    apart = APART_HOPS

    def __init__(self, job, widened=True):
        """A small forest loses much by the wide variation of one sitting's takes, so it may also do without."""
        recipe = recipe_for(job)
        length = np.median([np.diff(moving_span(each, job.signal.rate_hz))[0] for each in job.recordings])
        self.hop = round(HOP_S * job.signal.rate_hz)
        self.window = self.hop * round(length / self.hop)
        self.source = f"#define FEATURES_WINDOW {self.window}\n#define FEATURES_HOP {self.hop}\n"
        self.source += forest.FEATURES_C.read_text()
        self._ffi = cffi.FFI()
        self._ffi.cdef("void slide(const int16_t *samples, size_t count, int16_t *rows);")
        self._c = self._ffi.dlopen(str(compile_library({"window_features.h": self.source, "main.c": _SLIDER})))
        self._train(job, recipe if widened else replace(recipe, widest=recipe.variety))

    def _train(self, job, recipe):
        rng, self.labels = np.random.default_rng(job.seed), job.labels
        gestures, classes = GestureSupply(job, recipe).copies(SCENES)
        everyday, rows = Everyday(job.signal, gestures), []
        for scene in scenes(everyday, gestures, rng.random((SCENES, 1)) < 0.5, rng):
            last = (scene.stop - self.window) // self.hop
            rows.append(
                self.features(to_int16(scene.samples))[[last, last - 1, last - self.window // self.hop * 2 // 3]]
            )
        self.rows = np.concatenate(rows)
        self.classes = np.column_stack([classes, classes, np.full(SCENES, len(job.labels))]).ravel()
        for done in range(HARD_ROUNDS + 1):
            pieces = everyday.draw(EVERYDAY_PIECES, round(PIECE_S * job.signal.rate_hz), rng).samples
            idle = self.features(to_int16(pieces.reshape(-1, 3)))
            order = np.argsort(-self._leads(idle).max(axis=1)) if done else rng.permutation(len(idle))
            self.rows = np.concatenate([self.rows, idle[order[:SCENES]]])
            self.classes = np.pad(self.classes, (0, SCENES), constant_values=len(job.labels))
            self.forest = forest.grown(self.rows, self.classes, TREES, job.seed)

    def features(self, samples):
        """A row for each hop: the features of c/features.c, and then how far each sixth lies from the mean."""
        rows = np.empty(((len(samples) - self.window) // self.hop + 1, 27), np.int16)
        buffers = (self._ffi.from_buffer("int16_t[]", each) for each in (np.ascontiguousarray(samples), rows))
        self._c.slide(next(buffers), len(samples), next(buffers))
        sixths = np.eye(SIXTHS)[np.arange(self.window) * SIXTHS // self.window]
        means = sliding_window_view(samples, self.window, axis=0)[:: self.hop] @ (sixths / sixths.sum(axis=0))
        return np.hstack([rows, (means - means.mean(axis=2, keepdims=True)).reshape(len(rows), -1)])

    def _leads(self, rows):
        shares = np.mean([tree.predict_proba(rows.astype("f4"), check_input=False) for tree in self.forest], axis=0)
        return shares[:, :-1] - shares[:, -1:]

    def leads(self, streams):
        for samples in streams:
            leads = self._leads(self.features(samples))
            yield (leads[1:] + leads[:-1]) / 2, self.window + (np.arange(1, len(leads)) + WAIT_HOPS) * self.hop

    def harness(self):
        """Its C, without the features of the sixths and without the search for peaks, so its cost is a lower bound."""
        return forest.harness_of(forest.grown(self.rows[:, :27], self.classes, TREES, 0), self.source)
