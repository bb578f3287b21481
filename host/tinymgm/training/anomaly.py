"""Training on one class, such as a machine's normal running. Whatever is unlike it is unknown.

The class is a mixture of a few modes. Each mode expects every statistic of a window to lie near a usual value, and has
a table for each statistic that takes penalty points off its score as the value strays. The class's score is that of its
best mode.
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
WINDOWS_PER_MODE = 12  # Each mode needs this many windows' length of recordings.
# The measures of how much a channel swings. They are compared by their logarithms.
SWINGS: tuple[Measure, ...] = ("change", "detail", "range")
LEVEL: Measure = "most"
LEAST_SWING_SPREAD = 0.03  # The least standard deviation of a swing's logarithm within a mode: about 3% of the swing.
# The least standard deviation, in milli-g, of a channel's highest value (LEVEL) within a mode.
# A sensor's offset drifts by about this much.
LEAST_LEVEL_SPREAD = 40
# The edges of a statistic's bins, in spreads (standard deviations) from a mode's middle, and the penalty points that
# a value in each bin costs.
EDGES = np.array([-4, -2.5, -1.5, 1.5, 2.5, 4, 7])
PENALTIES = np.array([12, 5, 2, 0, 2, 5, 11, ENTRY_MAX])
# A window is an anomaly if its penalty points pass a limit. The limit is MARGIN times the points that the worst FLAGGED
# share of the training windows exceed, and at least LEAST_LIMIT.
FLAGGED = 0.01
MARGIN, LEAST_LIMIT = 2, 12
# A tick is short enough if averaging the samples over it keeps this share of their variance within a window.
KEPT_VARIANCE = 0.7
# Motion is a limb's if its means over LIMB_SECONDS keep at least LIMB_KEPT_VARIANCE of its variance, and if its
# standard deviation in a typical window is at least LIMB_MG.
LIMB_SECONDS, LIMB_KEPT_VARIANCE, LIMB_MG = 0.1, 0.3, 60
# A recording's rate may differ from the model's by this share, which hardly changes its vibration.
RATE_TOLERANCE = 0.1
MEASURED_VALUES = 2**20
ROUNDS, STARTS = 15, 3  # A mixture is refined for ROUNDS rounds, from each of STARTS random starts.


class Mixture(NamedTuple):
    middles: np.ndarray  # (modes, statistics)
    spreads: np.ndarray
    likelihood: float  # the mean log likelihood of a window


def moves_like_a_limb(job: Job) -> bool:
    """Whether the job's motion is both large and slow, as a limb's is. A machine's is small or fast."""
    kept, swing = _kept_variance(job, max(round(LIMB_SECONDS * job.signal.rate_hz), 1))
    return kept >= LIMB_KEPT_VARIANCE and swing >= LIMB_MG


def _kept_variance(job: Job, tick: int) -> tuple[float, float]:
    """How much the job's recordings vary within a window, as two numbers.

    The first is the share of the variance that is left after averaging over each `tick` samples. The second is a
    typical window's standard deviation.
    """
    ticks, channels = max(min(job.window or 0, int(np.median(job.lengths))) // tick, 1), job.signal.motion_channels
    size = ticks * tick
    whole = np.concatenate([each[: len(each) // size * size, :channels] for each in job.recordings])
    windows = whole.reshape(-1, ticks, tick, channels)[:: whole.size // MEASURED_VALUES + 1]
    variances = windows.var(axis=(1, 2)).sum(axis=1)
    if not variances.any():
        return 0, 0
    return windows.mean(axis=2).var(axis=1).sum() / variances.sum(), float(np.sqrt(np.median(variances)))


def _tick_shift(job: Job, longest: int) -> int:
    """The log2 of the samples in the longest tick, up to 2 ** `longest`, that does not average the vibration away.

    A tick of two samples is always short enough, as its detail still shows the vibration.
    """
    shifts = range(longest, 1, -1)
    return next((shift for shift in shifts if _kept_variance(job, 1 << shift)[0] >= KEPT_VARIANCE), min(longest, 1))


def _check_rates(job: Job) -> None:
    """Raise if a recording's rate is far from the model's.

    A resampled vibration is unlike what a sensor measures at that rate, so a board would flag normal running.
    """
    rate_hz = job.signal.rate_hz
    for recorded_hz in job.recorded_rates_hz:
        if abs(recorded_hz / rate_hz - 1) > RATE_TOLERANCE:
            raise InputError(
                f"a machine's vibration at {recorded_hz:.4g} samples a second does not show what a sensor measures at "
                f"{rate_hz:.4g}; record it all at one rate, on the board that will watch it, and leave out --model-rate"
            )


def train_anomaly(job: Job, longest_tick_shift: int) -> Model:
    """A model of the job's one class, with as many modes as are useful and fit its flash and RAM.

    Most of the recordings must be at least a window long.
    """
    _check_rates(job)
    tick_shift = _tick_shift(job, longest_tick_shift)
    timing, rng = Timing(tick_shift, spans_for(job, tick_shift)), np.random.default_rng(job.seed)
    assert timing.window
    pieces = cut(job, timing, WINDOWS, 0, rng)
    as_worn(pieces.samples, job, rng, Variety(degrees=0, speed=0, swing=0))
    examples, invariant = examples_of(pieces, job, timing), job.worn == "any"
    values = measured(examples, timing.window, invariant)[1]
    # "change" and "detail" are 16-bit sums, so one that comes near that limit is left out: it may have wrapped round.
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
        # A span that is too short to have statistics scores 0 in every column, so a bias of 1 makes it unknown.
        decider = Decider(timing.way, ((0, most_motion),), background_bias=1, confidence_step=step)
        return Model(job.signal, job.labels, bank, decider, preset=job.preset, temperature=1 << SCORE_SHIFT)

    with one_thread():
        models = [model_of(mixture) for mixture in _mixtures(seen, watched, windows, rng)]
    sizes = [job.footprint(model.scorer, timing.way) for model in models]
    job.check_budget(sizes[0])
    job.progress(1)
    return [model for model, size in zip(models, sizes, strict=True) if job.fits(size)][-1]


def _mixtures(seen: np.ndarray, watched: list[Statistic], windows: float, rng: np.random.Generator) -> list[Mixture]:
    """Mixtures of one mode, two and so on, until a further mode gains too little likelihood for its parameters."""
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
    for _ in range(modes - 1):  # Each further mode starts at a random point, most likely one far from the other modes.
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
    """The squared distance of each point from each mode's middle, in standard deviations, as (modes, points)."""
    return (((points[:, None] - middles) / spreads) ** 2).sum(axis=2).T


def _bins(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A statistic's cuts, made from the `edges` of its bins, and each bin's penalty points.

    A cut cannot be negative, so edges under zero are dropped, and unused bins at the top make up the number.
    """
    under = int(np.count_nonzero(edges < 0))
    cuts = np.pad(np.minimum(edges[under:], VALUE_MAX).astype(int), (0, under), constant_values=VALUE_MAX)
    return cuts, np.pad(PENALTIES[under:], (0, under), mode="edge")


def _bank(timing: Timing, watched: list[Statistic], seen: np.ndarray, mixture: Mixture) -> tuple[Bank, int]:
    """The mixture as a bank, and its confidence step: the lead per tick that is worth one point of confidence."""
    modes, hop = len(mixture.middles), timing.way.longest // 2
    chosen, penalties = [], np.zeros((modes, len(seen)), np.int64)
    tables = np.zeros((modes, len(watched), BINS, modes + 1), np.uint8)
    for mode, number in np.ndindex(tables.shape[:2]):
        statistic = watched[number]
        edges = mixture.middles[mode, number] + EDGES * mixture.spreads[mode, number]
        cuts, points = _bins(np.expm1(edges) if statistic.measure in SWINGS else edges)
        chosen.append(replace(statistic, cuts=tuple(cuts.tolist())))
        penalties[mode] += points[np.searchsorted(cuts, seen[:, number])]
        tables[mode, number, :, mode + (mode > 0)] = ENTRY_MAX - points

    # The background gets the score that a mode has at `limit` penalty points, so a window with more is unknown.
    perfect = ENTRY_MAX * len(watched)
    limit = min(max(round(MARGIN * np.quantile(penalties.min(axis=0), 1 - FLAGGED)), LEAST_LIMIT) + 1, perfect // 2)
    tables[0, :, :, 1] = ((perfect - limit + np.arange(len(watched))) // len(watched))[:, None]
    statistics = Statistics(hop, tuple(chosen), tables.reshape(len(chosen), BINS, -1), weight=hop)

    # A bank must have at least one view, so it gets one whose table is all zeros.
    stream, view = SymbolStream(Source("motion"), 0, (0, 0, 0)), ((0, 0), (0, 0), (0, 0))
    empty = np.zeros((1, CELLS, modes + 1), np.uint8)
    bank = Bank(timing.tick_shift, (stream,), (view,), empty, statistics=statistics, other_modes=modes - 1)
    return bank, -(-(limit << SCORE_SHIFT) // (AS_TRAINED // 2))
