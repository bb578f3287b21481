"""The examples of activities and clips: pieces of the recordings, each as long as a window or as a whole clip."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tinymgm.signals.bursts import is_still
from tinymgm.training.budget import preset_for
from tinymgm.training.embedding import Embedding, Examples
from tinymgm.training.everyday import Everyday
from tinymgm.training.examples.strangers import OUTLANDISH, estrange
from tinymgm.training.examples.timing import Timing, ticks_of, window_timing
from tinymgm.training.examples.variation import random_speeds, roughen, stretch, vary
from tinymgm.training.folds import FOLDS, drawn_evenly, folds_of, lone_classes
from tinymgm.training.job import Job
from tinymgm.training.recipes import CLIPS, Variety, WindowRecipe
from tinymgm_codegen.model.decider import Bursts

MOST_VALUES = 12_000_000  # All pieces together hold at most this many numbers.
MOST_COPIES = 40  # The recordings give at most this many pieces for each different stretch that they hold.
LONGEST_CLIP_TICKS = 1024
HISTORY_TICKS = 8  # A window in mid-stream has this many ticks before it.
QUICK_EXAMPLES = 800  # A job that is marked `quick` has this many examples for each class, and for at least three.
INVARIANT_STATISTICS = 28
TYPICAL_PIECES = 2500
CALM_MG = 30  # Beside a still class, everyday motion with a lower standard deviation is left out.
FEWEST_MADE_UP = 300  # A few recordings need as many strangers to fence them in as many do.


@dataclass(frozen=True)
class Pieces:
    """Each field has one item for each piece."""

    samples: list[np.ndarray]  # float32 (samples, channels), in whole ticks
    leads: np.ndarray  # how many ticks at the piece's start only fill the history
    mid_stream: np.ndarray
    classes: np.ndarray
    folds: np.ndarray

    def __len__(self) -> int:
        return len(self.samples)

    def first(self, count: float) -> "Pieces":
        return self.take(np.arange(min(round(count), len(self))))

    def take(self, rows: np.ndarray) -> "Pieces":
        samples, *columns = vars(self).values()
        return Pieces([samples[row] for row in rows], *(column[rows] for column in columns))

    @staticmethod
    def joined(parts: list["Pieces"]) -> "Pieces":
        samples, *columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Pieces(list(chain(*samples)), *map(np.concatenate, columns))


class WindowSupply:
    def __init__(self, job: Job, recipe: WindowRecipe) -> None:
        self.job, self.recipe, self.rng = job, recipe, np.random.default_rng(job.seed)
        # Statistics need whole windows, so recordings that fall short of one get the banks of clips.
        fills = job.window and np.median(job.lengths) >= job.window
        self.preset = preset = preset_for(job, recipe.presets if fills else CLIPS.presets)
        if preset.statistics and job.worn == "any" and job.preset != "max" and job.flash is None:
            # Working out the invariants costs as much as many views, so half the views give way to statistics of the
            # invariants, which tell the classes apart better.
            self.preset = replace(preset, views=(preset.views + 1) // 2, statistics=INVARIANT_STATISTICS)
        self.timing = window_timing(job, recipe, preset)
        most = min(preset.examples, QUICK_EXAMPLES * max(len(job.labels), 3)) if job.quick else preset.examples
        self._known = worn_pieces(job, recipe, self.timing, most, self.rng)
        self._usual, self._pool = self._strangers()
        self._hard, self.sharpens = self._pool.first(0), bool(self._pool)

    def typical(self) -> Examples:
        return self._examples(self._known.first(TYPICAL_PIECES))

    def sample(self, count: int) -> Examples:
        known = self._known.first(min(count * 2 / 3, self.preset.examples / 2))
        return self._examples(Pieces.joined([known, (self._hard or self._usual).first(len(known) / 2)]))

    def sharpen(self, embedding: Embedding, tables: np.ndarray) -> None:
        scores = embedding.scores(tables, self._examples(self._pool))
        hardest = np.argsort(scores[-1] - scores[:-1].max(axis=0), kind="stable")
        self._hard = self._pool.take(self.rng.permutation(hardest[: round(self.recipe.hardest * len(hardest))]))
        self.sharpens = False

    def everything(self) -> Examples:
        return self._examples(Pieces.joined([self._known, self._usual, self._hard]))

    def _examples(self, pieces: Pieces) -> Examples:
        ticks, way = ticks_of(pieces.samples, self.timing.tick_shift, self.job, self.timing.rest), self.timing.way
        first, last = ticks.starts + pieces.leads, ticks.starts + ticks.lengths - 1
        if isinstance(way, Bursts):  # In a stream, a burst has no calm ends.
            numbers = np.arange(len(ticks))
            began = np.minimum.reduceat(np.where(ticks.motion >= way.motion, numbers, len(ticks)), ticks.starts)
            ended = np.maximum.reduceat(np.where(ticks.motion >= way.motion, numbers, -1), ticks.starts)
            trimmed = pieces.mid_stream & (ended - began >= ticks.lengths // 4)
            first, last = np.where(trimmed, [began, ended], [ticks.starts, last])
        lengths = last - first + 1
        counted = np.arange(lengths.sum()) + np.repeat(last + 1 - np.cumsum(lengths), lengths)
        return Examples(ticks, counted, lengths, pieces.classes, pieces.folds, self.timing.window)

    def _strangers(self) -> list[Pieces]:
        """The strangers that are always learnt from, and the pool of those of which only the hardest are."""
        job, recipe, count = self.job, self.recipe, len(self._known)
        wanted = max(round(recipe.made_up * count), min(FEWEST_MADE_UP, count // 2))
        made_up = _cut(job, recipe, self.timing, wanted, OUTLANDISH, self.rng)
        estrange(made_up.samples, job, self.rng)
        usual, pool = [made_up], [made_up.first(0)]
        if Everyday.serves(job.signal):
            # If a class is still, a still wrist belongs to it, and must not be a stranger.
            some = self._known.first(300)
            still = [is_still(piece, job.signal.rate_hz) for piece in some.samples]
            least_mg = CALM_MG if any(np.bincount(some.classes, still) > np.bincount(some.classes) / 2) else 0
            for parts, share in zip((usual, pool), recipe.everyday, strict=True):
                parts += [self._everyday(self._known.first(share * count), least_mg)] if round(share * count) else []
        if job.ignored:
            classes = np.zeros(len(job.ignored), np.int64)
            alone = replace(job, recordings=job.ignored, classes=classes, people=job.ignored_people, labels=("",))
            for parts, share in zip((usual, pool), recipe.ignored, strict=True):
                parts.append(worn_pieces(alone, recipe, self.timing, round(share * count), self.rng))
        both = (each.take(self.rng.permutation(len(each))) for each in map(Pieces.joined, (usual, pool)))
        return [replace(each, classes=np.full(len(each), len(job.labels))) for each in both]

    def _everyday(self, like: Pieces, least_mg: float) -> Pieces:
        """Everyday motion with the lengths, histories and mean postures of `like`, so that those tell nothing."""
        everyday = Everyday(self.job.signal, like.samples)
        everyday.postures = np.array([piece[:, :3].mean(axis=0) for piece in like.samples[:500]])
        everyday.weights = np.where(everyday.clips.kinds == "walking", self.recipe.walking, 1)
        lengths = [len(piece) for piece in like.samples]
        drawn = everyday.draw(len(like), max(lengths), self.rng)
        samples = [piece[:length] for piece, length in zip(drawn.samples, lengths, strict=True)]
        pieces = replace(like, samples=samples, folds=np.unique(drawn.people, return_inverse=True)[1] % FOLDS)
        return pieces.take(np.flatnonzero(drawn.samples[..., :3].std(axis=1).mean(axis=1) >= least_mg))


def worn_pieces(job: Job, recipe: WindowRecipe, timing: Timing, most: int, rng: np.random.Generator) -> Pieces:
    """Pieces of the job's recordings, as other wearers might have made them."""
    pieces = _cut(job, recipe, timing, most, recipe.variety, rng)
    vary(pieces.samples, job, recipe.variety, rng)
    roughen(pieces.samples, rng)
    return pieces


def _cut(
    job: Job, recipe: WindowRecipe, timing: Timing, most: int, variety: Variety, rng: np.random.Generator
) -> Pieces:
    """Up to `most` pieces in random order, equally many of each class, so that a common one cannot drown a rare one."""
    longest, shift = timing.window or LONGEST_CLIP_TICKS, timing.tick_shift
    sources = _pick_recordings(job, longest << shift, most, rng)
    count, available = len(sources), job.lengths[sources]
    speeds = np.where(rng.random(count) < recipe.unstretched, 1, random_speeds(count, variety, rng))
    if timing.window:  # A recording that fills a window must still fill it.
        speeds = np.minimum(speeds, np.maximum(available / (longest << shift), 1))
    mid_stream = rng.random(count) < recipe.mid_stream
    fitting = np.maximum(np.rint(available / speeds).astype(np.int64) >> shift, 1)
    leads = np.clip(fitting - longest, 0, mid_stream * HISTORY_TICKS)
    sizes = np.minimum(fitting, longest + leads) << shift
    places = rng.random(count)
    samples = stretch(job.recordings, sources, np.rint(places * (available - sizes * speeds).clip(0)), speeds, sizes)

    # A piece has its recording's fold. A class that would then lie in one fold is split by where its pieces lie.
    folds, classes = folds_of(job.classes, job.people, FOLDS), job.classes[sources]
    by_place = (places * (folds.max() + 1 if folds.any() else FOLDS)).astype(np.int64)
    lone = lone_classes(job.classes, folds)[classes]
    return Pieces(samples, leads, mid_stream, classes, np.where(lone, by_place, folds[sources]))


def _pick_recordings(job: Job, size: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """For each piece of up to `size` samples, the number of the recording to cut it from."""
    pieces = np.maximum(2 * job.lengths / size - 1, 1)
    shares = pieces / np.bincount(job.classes, pieces)[job.classes]
    values = np.average(np.minimum(job.lengths, size), weights=shares) * len(job.signal.channels)
    count = int(max(min(most, MOST_COPIES * pieces.sum(), MOST_VALUES / values), 10 * len(job.labels)))
    return drawn_evenly(shares, count, rng)
