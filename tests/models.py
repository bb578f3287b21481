"""Random models and streams, for checking that two implementations agree."""

import numpy as np
from msgspec.structs import replace

from tinymgm.reference.modes import levels_of
from tinymgm.training.teaching import cell_counts_for
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import CELLS, ENTRY_MAX, INVARIANTS, MAX_LAG, Bank, Rest, Source, SymbolStream
from tinymgm_codegen.model.decider import MOTION_CAP, Bursts, Decider, Windows
from tinymgm_codegen.model.modes import BLOCK, Modes
from tinymgm_codegen.model.signal import Signal
from tinymgm_codegen.model.statistics import BINS, MEASURES, Statistic, Statistics


def random_samples(seed, count, channels=3):
    """Stretches of swinging, rest, noise and int16 extremes."""
    rng = np.random.default_rng(seed)
    parts = [np.zeros((0, channels))]
    while sum(map(len, parts)) < count:
        shape = (int(rng.integers(1, max(120, count // 50))), channels)
        swing = np.sin(np.arange(shape[0])[:, None] * rng.uniform(0.05, 0.6, channels)) * rng.uniform(0, 1500, channels)
        rest = np.zeros(shape) + rng.integers(-1000, 1000, channels)
        extremes = rng.choice([-32768, 32767], (shape[0] // 8 + 1, channels)).repeat(8, axis=0)
        parts.append([swing, swing + rest, rest, rest, rng.normal(0, 600, shape), extremes][rng.integers(6)])
    return np.concatenate(parts)[:count].astype(np.int16)


def random_stream(rng, channels):
    kinds = ["mean", "mean", "detail", "motion"] + ["size", "roughness"] * (channels >= 3)
    kind = kinds[rng.integers(len(kinds))]
    channel = int(rng.integers(channels - 2 if kind in ("size", "roughness") else channels))
    change_ticks = int(rng.choice([0, 1, 2, 4, 8])) * Source(kind).has_history
    cuts = np.sort(rng.integers(-600, 600, 3) * rng.choice([0, 1, 1, 1, 100]))
    return SymbolStream(Source(kind, channel), change_ticks, tuple(cuts.tolist()))


def random_bank(rng, classes, channels, tick_shift, views):
    taps = np.stack([rng.integers(10, size=(views, 3)), rng.integers(MAX_LAG + 1, size=(views, 3))], axis=2)
    used, taps[:, :, 0] = np.unique(taps[:, :, 0], return_inverse=True)
    tables = rng.integers(ENTRY_MAX + 1, size=(views, CELLS, classes + 1), dtype=np.uint8)
    if rng.random() < 0.3:
        tables[:, :, -2] = tables[:, :, 0]  # a tie in every decision
    streams = tuple(random_stream(rng, channels) for _ in used)
    return Bank(
        tick_shift,
        streams,
        tuple(tuple(map(tuple, view)) for view in taps.tolist()),
        tables,
        None,
        int(rng.choice([0, 50, MOTION_CAP])),
    )


def random_statistics(rng, classes, channels, hop):
    """Cuts lie where the values of `random_samples` do: around 32,768 for levels, and near 0 for the others."""
    chosen = []
    for measure in rng.choice(MEASURES, rng.integers(1, 22)).tolist():
        cuts = rng.integers(-1500, 1500, BINS - 1) + (32768 if measure in ("mean", "least", "most") else 1500)
        chosen.append(Statistic(measure, int(rng.integers(channels)), tuple(sorted(cuts.tolist()))))
    tables = rng.integers(ENTRY_MAX + 1, size=(len(chosen), BINS, classes + 1), dtype=np.uint8)
    return Statistics(hop, tuple(chosen), tables, int(rng.integers(1, hop + 1)))


def with_invariants(model, seed=0):
    """The same model, but its streams of means and its statistics read invariants."""
    rng, bank = np.random.default_rng(seed), model.scorer

    def cuts(count, middle):
        return tuple(sorted((middle + rng.integers(-300, 1000, count)).tolist()))

    streams = [
        SymbolStream(Source("invariant", number % INVARIANTS), stream.change_ticks, cuts(3, 0))
        if stream.source.kind == "mean" or not number
        else stream
        for number, stream in enumerate(bank.streams)
    ]
    if bank.statistics:
        chosen = [
            Statistic(each.measure, number % INVARIANTS, cuts(BINS - 1, max(each.cuts[3], 300)), invariant=True)
            for number, each in enumerate(bank.statistics.chosen)
        ]
        bank = replace(bank, statistics=replace(bank.statistics, chosen=tuple(chosen)))
    return replace(model, scorer=replace(bank, streams=tuple(streams)))


def with_modes(model):
    """A bank of one class, whose modes are the columns of the given one."""
    bank = replace(model.scorer, other_modes=len(model.labels) - 1)
    return replace(model, labels=model.labels[:1], scorer=bank, decider=model.decider.with_slots(1))


def random_learning(rng, classes, views):
    return cell_counts_for(rng.dirichlet(np.full(CELLS, 0.3), (classes, views)), spare=2, temperature=30, lead=100)


def random_decider(rng, slots, hop):
    way = Windows(hop) if hop else Bursts(int(rng.integers(1, 300)), *rng.integers([1, 1, 8], [6, 4, 40]).tolist())
    ranges = tuple((int(rng.choice([0, 0, 40])), int(rng.choice([MOTION_CAP, 9000]))) for _ in range(slots))
    return Decider(way, ranges, int(rng.integers(-200, 0)), int(rng.integers(0, 60)))


def plain_signal(channels):
    names = ("x", "y", "z", *(f"c{i}" for i in range(3, channels)))[:channels]
    return Signal(50.0, "mg" if channels >= 3 else "raw", names, (1.0,) * channels, peak=2000)


def random_model(seed, classes=3, channels=3, window=32, learnable=False, views=None):
    rng = np.random.default_rng(seed)
    tick_shift = int(rng.choice([shift for shift in range(4) if (window or 16) % (2 << shift) == 0]))
    scorer = random_bank(rng, classes, channels, tick_shift, views or int(rng.integers(1, 21)))
    if learnable:
        scorer = replace(scorer, cell_learning=random_learning(rng, classes, min(len(scorer.views), 6)))
    decider = random_decider(rng, scorer.slots, window and window >> tick_shift + 1)
    if rng.random() < 0.6:
        scorer = replace(scorer, rest=Rest(int(rng.choice([1, 100, 600])), int(rng.integers(1, 5))))
    if window and rng.random() < 0.6:
        scorer = replace(scorer, statistics=random_statistics(rng, classes, channels, decider.way.hop))
    labels = tuple(f"class{index:03}" for index in range(classes))
    return Model(plain_signal(channels), labels, scorer, decider, counts=bytes(scorer.counts_size))


def random_machine(seed, classes=3, channels=3, blocks=4, low_octaves=2, modes=9):
    """Its modes lie on ticks of `random_samples(seed)`, and some are wide, so that near and far ticks both occur."""
    rng, modes = np.random.default_rng(seed), max(modes, classes)
    ticks = random_samples(seed, 3 * modes * blocks * BLOCK, channels).reshape(3 * modes, -1, channels)
    middles = levels_of(ticks[::3], low_octaves).astype(np.uint8)
    weights = rng.integers(rng.choice([2, 2, 16, 256], (modes, 1, 1)), size=middles.shape, dtype=np.uint8)
    offsets = rng.choice([0, 30, 300, 65_535], modes, p=[0.4, 0.3, 0.2, 0.1]).astype(np.uint16)
    middles[-1], weights[-1], offsets[-1] = middles[0], weights[0], offsets[0]  # a tie
    owners = rng.permutation(np.arange(modes) % classes).astype(np.uint8)
    scorer = Modes(blocks, low_octaves, int(rng.integers(60, 130)), owners, offsets, middles, weights)
    decider = Decider(Windows(1, seed % 3), ((0, MOTION_CAP),) * classes, 0, seed % 2 * 4096, 1024)
    labels = tuple(f"class{index:03}" for index in range(classes))
    return Model(plain_signal(channels), labels, scorer, decider, task="machine")
