"""Splitting recordings so that a model can be tried on people it never saw."""

import numpy as np


def share_out(classes: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    """A fold for each recording. A group stays together, and each class is spread as evenly as that allows."""
    numbers = np.unique(groups, return_inverse=True)[1]
    held = np.zeros((numbers.max() + 1, classes.max() + 1))
    np.add.at(held, (numbers, classes), 1)
    filled = np.zeros((min(most, len(held)), held.shape[1]))
    fold_of_group = np.zeros(len(held), np.int64)
    for group in np.argsort(-held.sum(axis=1), kind="stable"):
        fold_of_group[group] = np.lexsort((filled.sum(axis=1), filled @ held[group]))[0]
        filled[fold_of_group[group]] += held[group]
    return fold_of_group[numbers]


def folds_of(classes: np.ndarray, people: np.ndarray, most: int) -> np.ndarray:
    """By person; by recording where leaving a person out would leave most classes unseen."""
    by_person = share_out(classes, people, most)
    if np.mean(lone_classes(classes, by_person)) <= 0.5:
        return by_person
    return share_out(classes, np.arange(len(classes)), most)


def lone_classes(classes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each class, whether one fold holds all of it."""
    return np.array([len(np.unique(folds[classes == index])) < 2 for index in range(classes.max() + 1)])
