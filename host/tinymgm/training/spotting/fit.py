"""Fitting a spotting model's tables to a set of moments that grows between fits."""

import numpy as np

from tinymgm.training.logistic import one_hot, refine
from tinymgm.training.tables import alike_cells
from tinymgm_codegen.model.bank import CELLS

RIDGE = 1.5
SMOOTHING = 0.02  # This share of each moment's label is spread over all classes, so that the fit is never certain.


class MomentFit:
    """A logistic fit whose last class is the background. Each fit starts where the one before it stopped."""

    def __init__(self, class_count: int, visits: np.ndarray, classes: np.ndarray, room: int = 0) -> None:
        """`visits` is (moments, cells): the weight of each cell of each view in the score at each moment.

        `room` is how many moments may be added later.
        """
        self._usual, self._alike = visits.mean(axis=0), alike_cells()
        self._inputs = np.ones((visits.shape[1] + 1, len(visits) + room), np.float32)
        self._classes = np.pad(classes, (0, room), constant_values=class_count)
        self._weights = np.zeros((class_count + 1, len(self._inputs)), np.float32)
        self._count = 0
        self.add(visits)

    def add(self, visits: np.ndarray) -> None:
        """Add the moments in `visits`. Any beyond those given to the constructor belong to the background."""
        self.replace(self._count, visits)
        self._count += len(visits)

    def replace(self, first: int, visits: np.ndarray) -> None:
        """Store `visits` for the moments from number `first` on.

        The usual visits are subtracted, which makes the fit converge sooner. Neighbouring cells are then blended, so
        that the fit tends to give them similar entries.
        """
        by_view = (visits - self._usual).T.reshape(-1, CELLS, len(visits))
        self._inputs[:-1, first : first + len(visits)] = (self._alike.T @ by_view).reshape(-1, len(visits))

    def tables(self, steps: int) -> np.ndarray:
        """Fit for `steps` more steps, and return the tables as (classes + 1, cells), in natural log odds."""
        columns = len(self._weights)
        truth = one_hot(self._classes[: self._count], columns) * np.float32(1 - SMOOTHING) + SMOOTHING / columns
        self._weights = refine(self._inputs[:, : self._count], truth, 0, self._weights, RIDGE, steps)
        tables = (self._weights[:, :-1].reshape(-1, CELLS) @ self._alike.T).reshape(columns, -1)
        # Each view's visits add up to 1, so a class's constant can be spread over all the entries.
        constants = self._weights[:, -1] - tables @ self._usual
        return tables + constants[:, None] * (CELLS / len(self._usual))
