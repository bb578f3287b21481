"""Splitting recordings so that a model can be tried on people it never saw."""

from collections.abc import Sequence

import numpy as np

FOLDS = 3


def drawn_evenly(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` indices into `weights`, in random order. Each comes as nearly as often as its weight asks as it can."""
    order = rng.permutation(len(weights))
    sums = np.cumsum(weights[order], dtype=float)
    return rng.permutation(order[np.searchsorted(sums, (np.arange(count) + 0.5) / max(count, 1) * sums[-1])])


def share_out(classes: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    """A fold for each recording, out of `most` or fewer.

    Recordings with the same value in `groups` share a fold, and each class is spread as evenly as that allows.
    """
    numbers = np.unique(groups, return_inverse=True)[1]
    held = np.zeros((numbers.max() + 1, classes.max() + 1))
    np.add.at(held, (numbers, classes), 1)
    filled = np.zeros((min(most, len(held)), held.shape[1]))
    fold_of_group = np.zeros(len(held), np.int64)
    for group in np.argsort(-held.sum(axis=1), kind="stable"):
        fold_of_group[group] = np.lexsort((filled.sum(axis=1), filled @ held[group]))[0]
        filled[fold_of_group[group]] += held[group]
    return fold_of_group[numbers]


def best_folds(classes: np.ndarray, groupings: Sequence[np.ndarray], most: int) -> tuple[int, np.ndarray]:
    """Choose one of `groupings`, and return its index and a fold for each recording.

    A grouping says which recordings must share a fold. The first is by person, and is chosen if at least half the
    classes (and at least two, if there are two) then lie in more than one fold, and so can be tested. Otherwise the
    choice is whichever of the others leaves the fewest classes untested.
    """
    by_person = share_out(classes, groupings[0], most)
    shared = ~lone_classes(classes, by_person)
    if shared.sum() >= max(min(2, len(shared)), len(shared) / 2):
        return 0, by_person
    others = enumerate((_among_enough_folds(classes, groups, most) for groups in groupings[1:]), 1)
    return min(others, key=lambda numbered: lone_classes(classes, numbered[1]).sum())


def _among_enough_folds(classes: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    """Like `share_out`, but with only as many folds as the class with the most groups has groups, and at least two.

    With more, every class would be missing from some fold.
    """
    return share_out(classes, groups, min(most, max(2, *(len(set(groups[classes == each])) for each in set(classes)))))


def folds_of(classes: np.ndarray, people: np.ndarray, most: int) -> np.ndarray:
    """A fold for each recording. Each person stays in one fold, unless most classes could not then be tested."""
    return best_folds(classes, [people, np.arange(len(classes))], most)[1]


def lone_classes(classes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each class, whether one fold holds all of it."""
    return np.array([len(np.unique(folds[classes == index])) < 2 for index in range(classes.max() + 1)])
