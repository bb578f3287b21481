"""Training on a machine's states, one or many. Each is a few modes, and whatever fits no mode is unknown.

Pitch and strength are all that tell such states apart, so the examples are never stretched or scaled as a limb's are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import fft
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.transform import Rotation

from tinymgm.reference.modes import costs_of, level_of, levels_of
from tinymgm.training.examples.variation import WORN_DEGREES, turning
from tinymgm.training.job import Job, one_thread
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.bank import SCORE_SHIFT
from tinymgm_codegen.model.decider import MOTION_CAP, Decider, Windows
from tinymgm_codegen.model.modes import BLOCK, GAP_SHIFT, LEVEL_MAX, MOST_LOW_OCTAVES, POINT, WEIGHT_SHIFT, Modes


@dataclass(frozen=True)
class MachineRecipe:
    """Spreads and margins are in levels, which are 16ths of an octave."""

    rate_tolerance: float = 0.1  # A rate that is off by this share hardly changes the levels.
    overlap: int = 4  # So many examples start within each tick, as a board's ticks may start anywhere.
    most_examples: int = 1000  # of each class; clustering takes the square of this
    most_values: int = 2**23  # in a class's examples, which bounds memory
    most_modes: int = 16  # of each class; enough for a motor at ten speeds and loads
    tiny_modes: int = 4  # the most with the preset "tiny"
    price: float = 0.5  # of a mode, as a share of the usual penalty: overlapping examples tell more than their ticks
    least_spread: float = 1  # A level is a whole number, and each step is about 4%.
    prior_ticks: int = 4  # A mode of few ticks takes its spreads mostly from its whole class.
    # Unknown begins `margin` above the distance that the `flagged` share of the examples exceed. Even a machine that
    # never varied may stray by `least_variances` at each level.
    flagged: float = 0.01
    margin: int = 8
    least_variances: int = 2
    temperature: int = 256  # Levels rise and fall together, so they hold less evidence than they add up to.


MACHINE = MachineRecipe()


class ClassModes(NamedTuple):
    middles: np.ndarray  # (modes, levels)
    variances: np.ndarray
    criterion: float  # the Bayesian information criterion: the lower, the better


def train_machine(job: Job) -> Model:
    """A model with as many modes as pay for their numbers, and as fit the job's flash and RAM."""
    _check(job)
    assert job.window
    tick = max(job.window // (2 * BLOCK), 1) * BLOCK  # half a window, in whole blocks
    # The tick in which one state gives way to another is like neither, and spoils two windows. That is no fault.
    rng, way = np.random.default_rng(job.seed), Windows(1, patience=int(len(job.labels) > 1))
    low_octaves = min((tick // BLOCK // 3).bit_length(), MOST_LOW_OCTAVES)  # The lowest needs three sums in a tick.
    channels, classes = len(job.signal.channels), len(job.labels)

    def smallest(low_octaves: int) -> Modes:
        ones = np.ones((1, channels * (BLOCK + low_octaves)))
        return _modes([ClassModes(ones, ones, 0)] * classes, tick, low_octaves)

    job.check_budget(job.footprint(smallest(0), way))
    while not job.fits(job.footprint(smallest(low_octaves), way)):
        low_octaves -= 1
    levels, offered = [], []
    with one_thread():
        for number in range(classes):
            examples, ticks = _examples(job, number, tick, rng)
            levels.append(levels_of(examples, low_octaves))
            offered.append(list(_mixtures(levels[-1].reshape(len(examples), -1).astype(float), ticks)))
            job.progress((number + 1) / classes)
        for most in range(MACHINE.tiny_modes if job.preset == "tiny" else MACHINE.most_modes, 0, -1):
            chosen = [min(each[:most], key=lambda mixture: mixture.criterion) for each in offered]
            modes = _modes(chosen, tick, low_octaves)
            if job.fits(job.footprint(modes, way)):
                break
        usual = np.quantile(np.concatenate([costs_of(modes, each)[1] for each in levels]), 1 - MACHINE.flagged)
    least = level_of(np.array(MACHINE.least_variances * levels[0][0].size << WEIGHT_SHIFT), 1 << WEIGHT_SHIFT)
    modes = replace(modes, limit=int(np.clip(usual + MACHINE.margin, least, LEVEL_MAX)))
    # No window is sure, so every change of label waits for a second window, and a brief fault keeps its length.
    any_motion = ((0, MOTION_CAP),) * classes
    decider = Decider(way, any_motion, sure_margin=modes.tick_bound, confidence_step=POINT << SCORE_SHIFT)
    return Model(job.signal, job.labels, modes, decider, preset=job.preset, temperature=MACHINE.temperature)


def _check(job: Job) -> None:
    if job.learnable:
        raise InputError("a machine's model cannot be taught; leave out --learnable, and train again with more takes")
    if job.mirror:
        raise InputError("a machine has no other wrist; leave out --mirror")
    # Slower samples can only be repeated, so a board's own top octave would be flagged in normal running.
    rate_hz, slowest_hz = job.signal.rate_hz, min(job.recorded_rates_hz, default=np.inf)
    if slowest_hz < (1 - MACHINE.rate_tolerance) * rate_hz:
        raise InputError(
            f"a machine's vibration at {slowest_hz:.4g} samples a second does not show what a sensor measures at "
            f"{rate_hz:.4g}; record it all at one rate, on the board that will watch it"
        )


def _examples(job: Job, number: int, tick: int, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Pieces of one tick from all over a class's recordings, in order, and how many separate ticks they are worth."""
    recordings = [job.recordings[row] for row in np.flatnonzero((job.classes == number) & (job.lengths >= tick))]
    ticks = sum(map(len, recordings)) / tick
    if ticks < 2:
        raise InputError(
            f"the recordings of {job.labels[number]!r} do not fill a window of {2 * tick} samples; "
            "record for longer, or give a shorter --window"
        )
    room = MACHINE.most_values // recordings[0][:tick].size
    count = int(min(MACHINE.overlap * ticks, MACHINE.most_examples, max(room, 2 * MACHINE.overlap)))
    bounds = np.cumsum([0, *(len(each) - tick + 1 for each in recordings)])
    places = ((np.arange(count) + rng.random(count)) * bounds[-1] / count).astype(int)
    rows = np.searchsorted(bounds, places, "right") - 1
    starts = zip(rows, places - bounds[rows], strict=True)
    pieces = np.array([recordings[row][start : start + tick] for row, start in starts])
    pieces[::2] = _delayed(pieces[::2], rng)
    if job.worn != "fixed":
        turns = Rotation.from_rotvec(rng.normal(0, WORN_DEGREES[job.worn], (count, 3)), degrees=True)
        pieces = to_int16(pieces @ turning(turns, job))
    return pieces, min(ticks, count)


def _delayed(pieces: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each piece moved by a random part of a sample.

    A hum at a simple fraction of the rate, such as 50 Hz at 400, is sampled at the same few points of its cycle
    throughout a take, and at other points the next time.
    """
    tick = pieces.shape[1]
    spectra = fft.rfft(np.concatenate([pieces, pieces[:, ::-1]], axis=1, dtype=np.float32), axis=1)
    spectra *= np.exp(2j * np.pi * fft.rfftfreq(2 * tick)[:, None] * rng.uniform(-0.5, 0.5, (len(pieces), 1, 1)))
    return to_int16(fft.irfft(spectra, axis=1)[:, :tick])


def _mixtures(points: np.ndarray, ticks: float) -> Iterator[ClassModes]:
    """Mixtures of one mode, two and so on, by Ward's clustering of `points`, which has a row for each example."""
    # Neighbours in time are mostly alike, so their differences give a scale on which noisy levels count for less.
    steps = np.median(np.abs(points[MACHINE.overlap :] - points[: -MACHINE.overlap]), axis=0)
    tree, worth = linkage(points / np.hypot(steps, MACHINE.least_spread), "ward"), ticks / len(points)

    def clusters(count: int) -> list[np.ndarray]:
        owners = fcluster(tree, count, "maxclust")
        return [points[owners == mode] for mode in np.unique(owners)]

    # How much each level varies within the mode of a typical example, if the modes are as fine as the ticks allow.
    finest = clusters(int(np.clip(ticks / (MACHINE.prior_ticks + 1), 1, MACHINE.most_modes)))
    within = np.repeat([group.var(axis=0) for group in finest], list(map(len, finest)), axis=0)
    usual = np.median(within, axis=0) + MACHINE.least_spread**2
    for groups in map(clusters, range(1, MACHINE.most_modes + 1)):
        sizes = worth * np.array([[len(group)] for group in groups])
        middles = np.array([group.mean(axis=0) for group in groups])
        own = np.array([group.var(axis=0) for group in groups]) + MACHINE.least_spread**2
        # The fewer ticks a middle was measured on, the further new ticks will lie from it.
        variances = (sizes * own + MACHINE.prior_ticks * usual) / (sizes + MACHINE.prior_ticks) * (1 + 2 / sizes)
        misfit = (sizes * (own / variances + np.log(variances))).sum() - 2 * (sizes * np.log(sizes / ticks)).sum()
        yield ClassModes(middles, variances, misfit + MACHINE.price * middles.size * np.log(ticks))


def _modes(mixtures: Sequence[ClassModes], tick: int, low_octaves: int) -> Modes:
    """Each class's mixture in whole numbers, as a scorer whose limit is yet to be set."""
    owners = np.repeat(np.arange(len(mixtures), dtype=np.uint8), [len(each.middles) for each in mixtures])
    middles = np.rint(np.vstack([each.middles for each in mixtures]))
    weights = np.rint((1 << WEIGHT_SHIFT) / np.vstack([each.variances for each in mixtures])).clip(1, 255)
    widths = -np.log(weights).sum(axis=1) * (1 << WEIGHT_SHIFT - GAP_SHIFT)
    offsets = np.rint(widths - widths.min()).astype(np.uint16)
    tables = (each.astype(np.uint8).reshape(len(owners), -1, BLOCK + low_octaves) for each in (middles, weights))
    return Modes(tick // BLOCK, low_octaves, LEVEL_MAX, owners, offsets, *tables)
