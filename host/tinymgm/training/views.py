"""Choosing what a bank looks at: its statistics, which cost least, and then its views, one at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
from scipy.sparse import csc_array

from tinymgm.training.budget import Budget
from tinymgm.training.candidates import random_view, ranked_statistics, streams_for
from tinymgm.training.embedding import Embedding, Examples
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.examples.windows import WindowSupply
from tinymgm.training.folds import FOLDS
from tinymgm.training.logistic import log_shares, one_hot, refine
from tinymgm.training.recipes import Recipe
from tinymgm.training.tables import TableFit, cell_patterns
from tinymgm_codegen.model.bank import CELLS, View
from tinymgm_codegen.model.statistics import BINS

# The penalty on large entries, and the number of steps, in the rough fit that follows each choice of a view.
SEARCH_RIDGE, SEARCH_STEPS = 1.0, 3
# An example lies wholly in one bin of a statistic, but is spread over many cells of a view. Scaling the bins by
# this factor keeps them from outweighing the cells in that fit.
SEARCH_BIN_WEIGHT = 0.3
LONE_DISCOUNT = 0.7  # A candidate view's gain is cut by this share if only one fold of people would have it.
# This is added to the loss's second derivative in each cell, so that a hardly visited cell cannot promise much gain.
DAMPING = 2


def choose_views(supply: GestureSupply | WindowSupply) -> Embedding:
    job, recipe, rng = supply.job, supply.recipe, supply.rng
    preset, budget, chance = supply.preset, Budget(job, supply.timing), Random(int(rng.integers(2**32)))
    embedding = Embedding(streams_for(supply.typical(), job))

    def allowed(share: float, bank: Embedding) -> bool:
        # The first views would take all the symbol streams and the history, unless some were kept for later rounds.
        share = max(share, (1 + share) / 2 - 0.125)
        streams = len({stream for view in bank.views for stream, _ in view})
        small = streams <= round(share * preset.streams) and _history(bank) <= share * preset.history
        return small and budget.fits(bank)

    for done, share in enumerate(recipe.view_rounds):
        examples = searched = supply.sample(recipe.searched)
        if recipe.classes_first and not done and len(job.labels) > 1:
            searched = examples.where(examples.classes < len(job.labels))
        if preset.statistics and not done:
            ranked = ranked_statistics(searched, invariant=job.worn == "any")
            embedding = budget.with_statistics(embedding, ranked[: preset.statistics])
        budget.check(embedding)
        candidates = partial(_candidates, recipe, partial(allowed, share), chance)
        embedding = _extended(embedding, round(share * preset.views), searched, recipe, candidates)
        if embedding.views and supply.sharpens:
            rough = TableFit(embedding, len(job.labels), replace(recipe, steps=recipe.steps // 2), examples)
            supply.sharpen(embedding, rough.tables)
        job.progress(0.1 + 0.5 * share)
    return embedding


def _history(embedding: Embedding) -> int:
    """The bytes of history that the views read: one for each symbol that is kept, and two for each level."""
    lags, streams = dict(sorted(tap for view in embedding.views for tap in view)), embedding.streams
    tapped = sorted(streams[stream] for stream in lags)
    spans = {stream.source: stream.change_ticks for stream in tapped if stream.change_ticks}
    return sum(lag + 1 for lag in lags.values()) + sum(2 * (span + 1) for span in spans.values())


def _extended(embedding: Embedding, count: int, examples: Examples, recipe: Recipe, offer: Callable) -> Embedding:
    """The embedding with `count` views, or with as many as `offer` has candidates for.

    Each view is the best of some random ones and the last choice's runners-up, by what it adds to those before it.
    """
    truth, patterns = one_hot(examples.classes), cell_patterns(recipe.patterns).T
    inputs = np.empty((count * len(patterns) + len(embedding.statistics) * BINS, len(examples)), np.float32)
    weights = np.zeros((len(truth), 0), np.float32)

    def with_inputs(added: np.ndarray, steps: int) -> np.ndarray:
        filled = inputs[: weights.shape[1] + len(added)]
        filled[-len(added) :] = added
        return refine(filled, truth, np.pad(weights, ((0, 0), (0, len(added)))), SEARCH_RIDGE, steps)

    given = [patterns @ each if len(each) == CELLS else SEARCH_BIN_WEIGHT * each for each in embedding.visits(examples)]
    if given:
        weights = with_inputs(np.vstack(given), 2 * SEARCH_STEPS)
    ranked: list[View] = []
    while len(embedding.views) < count and (candidates := offer(embedding, ranked)):
        gains = _gains(embedding, candidates, examples, truth, np.exp(log_shares(weights @ inputs[: weights.shape[1]])))
        best, *ranked = (candidates[number] for number in np.argsort(-gains, kind="stable"))
        embedding = embedding._replace(views=[*embedding.views, best])
        weights = with_inputs(patterns @ examples.view_visits(embedding.streams, best), SEARCH_STEPS)
    return embedding


def _candidates(
    recipe: Recipe, allowed: Callable[[Embedding], bool], chance: Random, embedding: Embedding, ranked: list[View]
) -> list[View]:
    kept, used = ranked[: recipe.candidates * 3 // 8], sorted({each for view in embedding.views for each, _ in view})
    parents, found = kept[: len(kept) // 2], list[View]()
    for tries in range(10 * recipe.candidates):
        # Once many tries have failed, the limits probably allow no new symbol stream.
        others = range(len(embedding.streams) if tries < 2 * recipe.candidates or not used else 0)
        view = kept[tries] if tries < len(kept) else random_view(chance, parents, used, others, recipe.delayed)
        fresh = len(set(view)) == 3 and view not in embedding.views and view not in found
        if fresh and allowed(embedding._replace(views=[*embedding.views, view])):
            found.append(view)
        if len(found) >= recipe.candidates:
            break
    return found


def _gains(
    embedding: Embedding, candidates: list[View], examples: Examples, truth: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """For each candidate view, about how far a Newton step on its table would lower the loss.

    `shares` are the examples' probabilities so far. What the folds agree on counts most, so a view that suits only a
    few people gains little.
    """
    # A row for each example: the loss's downward slope for each class's score, and then the loss's curvature.
    errors = np.vstack([truth - shares, (shares * (1 - shares)).mean(axis=0)]) / examples.lengths
    errors = np.ascontiguousarray(errors.T, np.float32)
    fold_cells = np.repeat(examples.folds * CELLS, examples.lengths).astype(np.int32)
    bounds, shape = np.append(0, np.cumsum(examples.lengths)).astype(np.int32), (FOLDS * CELLS, len(examples))
    ticks = csc_array((np.ones(len(fold_cells), np.float32), fold_cells.copy(), bounds), shape=shape)
    sums = np.empty((len(candidates), shape[0], errors.shape[1]), np.float32)
    for total, view in zip(sums, candidates, strict=True):
        np.add(fold_cells, examples.cells(embedding.streams, view), out=ticks.indices)
        total[:] = ticks @ errors
    by_fold = sums.reshape(len(candidates), FOLDS, CELLS, -1)
    pulls, curvature = by_fold[..., :-1], by_fold[..., -1].sum(axis=1)
    agreement = (pulls.sum(axis=1) ** 2 - LONE_DISCOUNT * (pulls**2).sum(axis=1)).sum(axis=2)
    return (agreement / (curvature + DAMPING)).sum(axis=1)
