"""Training on one class, such as a machine's normal running. Whatever is unlike it is unknown.

The class is a mixture of a few modes. Each mode expects every statistic of a window to lie near its own usual value,
and has a table for each that takes points off as the value strays. The best mode's score is the class's.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tinymgm.training.augment import Variety
from tinymgm.training.examples import examples_of
from tinymgm.training.job import Job, one_thread
from tinymgm.training.pieces import cut
from tinymgm.training.spans import Timing, spans_for
from tinymgm.training.statistics import measured
from tinymgm.training.wearing import as_worn
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import CELLS, ENTRY_MAX, SCORE_SHIFT, Bank, Source, SymbolStream
from tinymgm_codegen.model.decider import AS_TRAINED, MOTION_CAP, Decider
from tinymgm_codegen.model.statistics import BINS, MEASURES, VALUE_MAX, Measure, Statistic, Statistics

WINDOWS = 4000  # The mixture is fitted to at most this many windows.
MOST_MODES = 7  # This many modes and the background make eight columns, whose entries fill one 32-bit word.
WINDOWS_PER_MODE = 12  # A mode needs this many windows, not counting overlaps.
# The measures of how much a channel swings. They are compared by their logarithms.
SWINGS: tuple[Measure, ...] = ("change", "detail", "range")
LEVEL: Measure = "most"
LEAST_SWING_SPREAD = 0.03  # The least standard deviation of a swing's logarithm within a mode: about 3% of the swing.
# The least standard deviation of the LEVEL measure within a mode, in milli-g.
# A sensor's offset drifts by about this much.
LEAST_LEVEL_SPREAD = 40
# The edges of a statistic's bins, in spreads (standard deviations) from a mode's middle, and the penalty points that
# a value in each bin costs.
EDGES = np.array([-4, -2.5, -1.5, 1.5, 2.5, 4, 7])
PENALTIES = np.array([12, 5, 2, 0, 2, 5, 11, ENTRY_MAX])
# The limit on a window's penalty points is MARGIN times what this share of the training windows exceeds.
FLAGGED = 0.01
MARGIN, LEAST_LIMIT = 2, 12
KEPT_VARIANCE = 0.7  # A tick is short enough if its means keep this share of the variance within windows.
# Motion is a limb's if its means over LIMB_SECONDS keep at least LIMB_KEPT_VARIANCE of its variance, and if its
# standard deviation in a typical window is at least LIMB_MG.
LIMB_SECONDS, LIMB_KEPT_VARIANCE, LIMB_MG = 0.1, 0.3, 60
RATE_TOLERANCE = 0.1  # A recording may be resampled by this share, which leaves its vibration much as it was.
MEASURED_VALUES = 2**20
ROUNDS, STARTS = 15, 3  # Each mixture is refined this often, from this many random starts.


class Mixture(NamedTuple):
    middles: np.ndarray  # (modes, statistics)
    spreads: np.ndarray
    likelihood: float  # the mean log likelihood of a window


def moves_like_a_limb(job: Job) -> bool:
    """Whether the motion is both large and slow, where a machine's is small or fast."""
    kept, swing = _kept_variance(job, max(round(LIMB_SECONDS * job.signal.rate_hz), 1))
    return kept >= LIMB_KEPT_VARIANCE and swing >= LIMB_MG


def _kept_variance(job: Job, tick: int) -> tuple[float, float]:
    """The share of the variance within windows that tick means keep, and a typical window's standard deviation."""
    ticks, channels = max(min(job.window or 0, int(np.median(job.lengths))) // tick, 1), job.signal.motion_channels
    size = ticks * tick
    whole = np.concatenate([each[: len(each) // size * size, :channels] for each in job.recordings])
    windows = whole.reshape(-1, ticks, tick, channels)[:: whole.size // MEASURED_VALUES + 1]
    variances = windows.var(axis=(1, 2)).sum(axis=1)
    if not variances.any():
        return 0, 0
    return windows.mean(axis=2).var(axis=1).sum() / variances.sum(), float(np.sqrt(np.median(variances)))


def _tick_shift(job: Job, longest: int) -> int:
    """The log2 of the longest tick that does not average the signal's vibration away.

    A tick of two samples is always short enough, as its detail still shows the vibration.
    """
    shifts = range(longest, 1, -1)
    return next((shift for shift in shifts if _kept_variance(job, 1 << shift)[0] >= KEPT_VARIANCE), min(longest, 1))


def _check_rates(job: Job) -> None:
    """Resampling changes a vibration otherwise than a slower sensor does, so a board would flag normal running."""
    rate_hz = job.signal.rate_hz
    for recorded_hz in job.recorded_rates_hz:
        if abs(recorded_hz / rate_hz - 1) > RATE_TOLERANCE:
            raise InputError(
                f"a machine's vibration at {recorded_hz:.4g} samples a second does not show what a sensor measures at "
                f"{rate_hz:.4g}; record it all at one rate, on the board that will watch it, and leave out --model-rate"
            )


def train_anomaly(job: Job, longest_tick_shift: int) -> Model:
    """A model of the job's one class, with as many modes as help and fit. Most recordings must fill a window."""
    _check_rates(job)
    tick_shift = _tick_shift(job, longest_tick_shift)
    timing, rng = Timing(tick_shift, spans_for(job, tick_shift)), np.random.default_rng(job.seed)
    assert timing.window
    pieces = cut(job, timing, WINDOWS, 0, rng)
    as_worn(pieces.samples, job, rng, Variety(degrees=0, speed=0, swing=0))
    examples, invariant = examples_of(pieces, job, timing), job.worn == "any"
    values = measured(examples, timing.window, invariant)[1]
    # A measure that is a sum is not watched if it comes near the limit of 16 bits, as it may have wrapped round.
    watched = [
        Statistic(measure, channel, (0,) * (BINS - 1), invariant)
        for measure in (*SWINGS, LEVEL)
        for channel, row in enumerate(values[MEASURES.index(measure)])
        if (measure in (LEVEL, "range") or row.max() < VALUE_MAX // 2) and not (invariant and measure == "detail")
    ]
    seen = np.array([values[MEASURES.index(each.measure), each.channel] for each in watched]).T
    windows = job.lengths.sum() / (timing.window << tick_shift)
    most_motion = int(min(2 * (examples.summed(examples.ticks.motion) / examples.lengths).max() + 1, MOTION_CAP))

    def model_of(mixture: Mixture) -> Model:
        # The fewer windows a mode was measured on, the less its spread can be trusted.
        spreads = mixture.spreads * np.sqrt(1 + WINDOWS_PER_MODE * len(mixture.middles) / windows)
        bank, step = _bank(timing, watched, seen, mixture._replace(spreads=spreads))
        # The bias makes a span that is too short to have statistics unknown.
        decider = Decider(timing.spans, ((0, most_motion),), background_bias=1, confidence_step=step)
        return Model(job.signal, job.labels, bank, decider, preset=job.preset, temperature=1 << SCORE_SHIFT)

    with one_thread():
        models = [model_of(mixture) for mixture in _mixtures(seen, watched, windows, rng)]
    sizes = [job.footprint(model.scorer, timing.spans) for model in models]
    job.check_budget(sizes[0])
    job.progress(1)
    return [model for model, size in zip(models, sizes, strict=True) if job.fits(size)][-1]


def _mixtures(seen: np.ndarray, watched: list[Statistic], windows: float, rng: np.random.Generator) -> list[Mixture]:
    """Mixtures of one mode, two and so on, for as long as another mode explains enough to pay for its numbers."""
    swings = np.array([each.measure in SWINGS for each in watched])
    points = np.where(swings, np.log1p(seen), seen)
    found = [_fitted(points, swings, 1, rng)]
    for modes in range(2, min(int(windows / WINDOWS_PER_MODE), MOST_MODES, 255 // len(watched)) + 1):
        best = max((_fitted(points, swings, modes, rng) for _ in range(STARTS)), key=lambda each: each.likelihood)
        if (best.likelihood - found[-1].likelihood) * windows < len(watched) * np.log(windows):
            break
        found.append(best)
    return found


def _fitted(points: np.ndarray, swings: np.ndarray, modes: int, rng: np.random.Generator) -> Mixture:
    """A mixture of up to `modes` modes, fitted to `points`, which has a row of statistics for each window.

    Each round gives every point to the mode that explains it best, and then measures each mode on its points.
    """
    scale = _spread(points, swings)
    middles = points[rng.integers(len(points), size=1)]
    for _ in range(modes - 1):  # A further mode is likely to start far from the others.
        distances = _distances(points, middles, scale).min(axis=0) + 1e-9
        middles = np.vstack([middles, rng.choice(points, p=distances / distances.sum())])
    costs = _distances(points, middles, scale)
    for _ in range(ROUNDS):
        owners = costs.argmin(axis=0)
        groups = [points[owners == mode] for mode in np.unique(owners)]
        middles = np.array([group.mean(axis=0) for group in groups])
        spreads = np.array([_spread(group, swings) for group in groups])
        shares = np.array([len(group) / len(points) for group in groups])
        costs = _distances(points, middles, spreads) / 2 + (np.log(spreads).sum(axis=1) - np.log(shares))[:, None]
    return Mixture(middles, spreads, -costs.min(axis=0).mean())


def _spread(points: np.ndarray, swings: np.ndarray) -> np.ndarray:
    """The standard deviation of each statistic, widened to allow for drift and for rounding to whole numbers."""
    least = np.where(swings, np.hypot(LEAST_SWING_SPREAD, np.exp(-points.mean(axis=0))), LEAST_LEVEL_SPREAD)
    return np.hypot(points.std(axis=0), least)


def _distances(points: np.ndarray, middles: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """(modes, points): the squared distance, counted in spreads."""
    return (((points[:, None] - middles) / spreads) ** 2).sum(axis=2).T


def _bins(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cuts, and each bin's penalty. No cut can be negative, so the bins under zero give way to unused ones."""
    under = int(np.count_nonzero(edges < 0))
    cuts = np.pad(np.minimum(edges[under:], VALUE_MAX).astype(int), (0, under), constant_values=VALUE_MAX)
    return cuts, np.pad(PENALTIES[under:], (0, under), mode="edge")


def _bank(timing: Timing, watched: list[Statistic], seen: np.ndarray, mixture: Mixture) -> tuple[Bank, int]:
    """The bank, and the score for each tick that is worth one point of confidence."""
    modes, hop = len(mixture.middles), timing.spans.longest // 2
    chosen, penalties = [], np.zeros((modes, len(seen)), np.int64)
    tables = np.zeros((modes, len(watched), BINS, modes + 1), np.uint8)
    for mode, number in np.ndindex(tables.shape[:2]):
        statistic = watched[number]
        edges = mixture.middles[mode, number] + EDGES * mixture.spreads[mode, number]
        cuts, points = _bins(np.expm1(edges) if statistic.measure in SWINGS else edges)
        chosen.append(replace(statistic, cuts=tuple(cuts.tolist())))
        penalties[mode] += points[np.searchsorted(cuts, seen[:, number])]
        tables[mode, number, :, mode + (mode > 0)] = ENTRY_MAX - points

    # The background scores what a mode does with the most penalty points that are still normal.
    perfect = ENTRY_MAX * len(watched)
    limit = min(max(round(MARGIN * np.quantile(penalties.min(axis=0), 1 - FLAGGED)), LEAST_LIMIT) + 1, perfect // 2)
    tables[0, :, :, 1] = ((perfect - limit + np.arange(len(watched))) // len(watched))[:, None]
    statistics = Statistics(hop, tuple(chosen), tables.reshape(len(chosen), BINS, -1), weight=hop)

    # Every bank has a view. This one adds nothing.
    stream, view = SymbolStream(Source("motion"), 0, (0, 0, 0)), ((0, 0), (0, 0), (0, 0))
    empty = np.zeros((1, CELLS, modes + 1), np.uint8)
    bank = Bank(timing.tick_shift, (stream,), (view,), empty, statistics=statistics, other_modes=modes - 1)
    return bank, -(-(limit << SCORE_SHIFT) // (AS_TRAINED // 2))
