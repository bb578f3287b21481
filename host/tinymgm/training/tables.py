"""The bank's tables: log counts, refined by a logistic fit, with a background column, cut to four bits."""

import numpy as np

from tinymgm.training.logistic import log_shares, refine
from tinymgm_codegen.model.bank import CELLS, ENTRY_MAX

RIDGE = 0.5 / 8000  # per example
BACKGROUND_RIDGE = 2 / 8000
STEPS = 18
SMOOTHING = 0.05  # of each example's truth, shared among all classes
CLIPPED = 0.005  # of the entries, for the others' sake


def fit_tables(visits: np.ndarray, classes: np.ndarray, strangers: np.ndarray, class_count: int) -> np.ndarray:
    """(classes + 1, cells of all views), in nats. `visits` and `strangers` are (cells of all views, examples)."""
    truth = np.eye(class_count, dtype=np.float32)[:, classes]
    truth = truth * np.float32(1 - SMOOTHING) + np.float32(SMOOTHING / class_count)
    counts = (truth @ visits.T + 0.05).reshape(class_count, -1, CELLS)
    prior = np.log(counts / counts.sum(axis=2, keepdims=True)).reshape(class_count, -1) / counts.shape[1]
    tables = prior + refine(visits, truth, prior @ visits, np.zeros_like(prior), RIDGE * len(classes), STEPS)
    return np.vstack([tables, _background(tables, visits[:, : 2 * strangers.shape[1]], strangers)])


def _background(tables: np.ndarray, known: np.ndarray, strangers: np.ndarray) -> np.ndarray:
    """A rival class that outscores all others on strangers only. It is fitted last, so it costs no accuracy."""
    visits = np.hstack([known, strangers])
    truth = np.repeat(np.eye(2, dtype=np.float32), [known.shape[1], strangers.shape[1]], axis=1)
    scores, average = tables @ visits, tables.mean(axis=0)
    base = np.vstack([(scores - log_shares(scores)).min(axis=0), average @ visits])
    change = refine(visits, truth, base, np.zeros((2, len(average))), BACKGROUND_RIDGE * visits.shape[1], STEPS // 2)
    return average + change[1] - change[0]


def rare_lifts(scores: np.ndarray, classes: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """What to add to each row of `scores`, which are of examples left out, for a rare class to get its share.

    However often it is copied, the little data of such a class draws its bounds too tight.
    """
    truth, constant = np.eye(len(amounts), dtype=np.float32)[:, classes], np.ones((1, len(classes)), np.float32)
    lifts = refine(constant, truth, scores[:-1], np.zeros((len(amounts), 1)), 10, STEPS)[:, 0]
    rarity = np.maximum(1 - 2 * amounts / amounts.max(), 0)
    return np.append((lifts - lifts[rarity == 0].mean()) * rarity, 0).astype(np.float32)[:, None]


def entry_size(tables: np.ndarray) -> float:
    """Nats per step of an entry."""
    return max(float(np.quantile(tables[:-1].max(axis=0) - tables[:-1], 1 - CLIPPED)), 1e-6) / ENTRY_MAX


def quantise(tables: np.ndarray, step: float) -> np.ndarray:
    """Adding a constant to a cell changes no decision, so each cell gets the whole range. Classes go first in it."""
    classes, background = tables[:-1] / step, tables[-1] / step
    top = np.clip(background, classes.max(axis=0), np.maximum(classes.min(axis=0) + ENTRY_MAX, classes.max(axis=0)))
    return np.clip(np.rint(tables / step - top + ENTRY_MAX), 0, ENTRY_MAX).astype(np.uint8)
