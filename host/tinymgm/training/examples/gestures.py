"""The examples of gestures: moments of the user's streams, and of scenes in which everyday motion surrounds a take."""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from tinymgm.signals.bursts import moving_span
from tinymgm.training.budget import preset_for
from tinymgm.training.embedding import Embedding, Examples
from tinymgm.training.everyday import Everyday, scenes
from tinymgm.training.examples.stage import NO_CLASS, SETTLING_TICKS, Passage, Stage
from tinymgm.training.examples.strangers import detour, estrange, given_up, redirect
from tinymgm.training.examples.streams import excerpts, sections_of
from tinymgm.training.examples.timing import spotting_timing, ticks_of
from tinymgm.training.examples.variation import random_speeds, remade, roughen, vary
from tinymgm.training.folds import FOLDS, drawn_evenly, folds_of
from tinymgm.training.job import Job
from tinymgm.training.recipes import SpottingRecipe

LARGEST_SHIFT = 3  # Training keeps at most 2 ** LARGEST_SHIFT samples of a tick, which show its mean and its detail.
CALM_SECONDS = 1  # Only this much of the calm before and after a take is kept, as more would only cost time.
PAUSE_SECONDS, GAP_SECONDS = (0.1, 1.5), (0.1, 0.6)  # around a gesture, and between two in a row
GRACE_SECONDS = 1.3  # An event may come this long after a gesture's end.
AROUND_TICKS = 24  # the other motion before a gesture
PASSAGE_TICKS = 160  # the length of a passage of other motion
STAGE_TICKS = 120_000  # Long motion is tried in stages of about this many ticks, which bounds the memory.
MOUNTINGS = 4  # Each piece of everyday motion is used this many times, turned in different ways.
IGNORED_SHARE = 0.25  # the most passages of ignored motion, for each of other motion
MOST_OWN_COPIES = 100  # A stage has at most this many copies of the user's own streams and ignored motion.
SEARCHED_TICKS, FITTED_TICKS = 12, 32  # A moment is drawn as this many ticks, when searching and when fitting.
TYPICAL_GESTURES = 400


class GestureSupply:
    sharpens = True

    def __init__(self, job: Job, recipe: SpottingRecipe) -> None:
        self.job, self.recipe, self.rng = job, recipe, np.random.default_rng(job.seed)
        self.preset = preset_for(job, recipe.presets)
        self.sections = sections_of(job)
        self._gather_takes()
        moving = [take[start:stop] for take, (start, stop) in zip(self._takes, self._spans, strict=True)]
        self.timing = spotting_timing(job, recipe, moving, self._classes)
        self.variety = recipe.variety.towards(recipe.widest, self._sameness(moving))

        self._stride = 1 << max(self.timing.tick_shift - LARGEST_SHIFT, 0)  # Training keeps one sample in this many.
        self._tick = (1 << self.timing.tick_shift) // self._stride
        self._signal = structs.replace(job.signal, rate_hz=job.signal.rate_hz / self._stride)
        self._grace = max(round(GRACE_SECONDS * self._signal.rate_hz / self._tick), 4)
        self._typical = self.copies(TYPICAL_GESTURES)[0]
        self._everyday = Everyday(self._signal, self._typical, splits=("training", "vigorous"))
        self._everyday.weights = self._everyday.clips.liveliness**recipe.lively

        self.stage = self.first_stage()
        self.best = self.rng.integers(self.stage.due, self.stage.stops + 1)
        self._idle = self.stage.idle_moments(round(self.preset.examples * recipe.idle), self.rng)

    def first_stage(self) -> Stage:
        count, recipe = self.preset.examples, self.recipe
        others = self._others(count * recipe.everyday_ticks[0], round(count * recipe.strangers))
        return self.staged(self.gestures(count) + others)

    def typical(self) -> Examples:
        moving = [each[slice(*moving_span(each, self._signal.rate_hz))] for each in self._typical]
        ticks, nothing = self.staged([Passage(each, 0) for each in moving]).ticks, np.zeros(len(moving), np.int64)
        return Examples(ticks, np.arange(len(ticks)), ticks.lengths, nothing, nothing)

    def sample(self, count: int) -> Examples:
        moments, classes = self._moments()
        some = self.rng.permutation(len(moments))[:count]
        return self.stage.examples(moments[some], classes[some], SEARCHED_TICKS, self.rng)

    def sharpen(self, embedding: Embedding, tables: np.ndarray) -> None:
        leads = self.stage.leads(embedding, tables)
        self.best, hard = self.stage.best_moments(leads), self.stage.hard_moments(leads, len(self._idle) // 2, self.rng)
        self._idle = np.concatenate([self.rng.permutation(self._idle)[len(hard) :], hard])

    def everything(self) -> Examples:
        """This is the last use of the first stage, which is large. Only its gestures' motion and classes are kept."""
        examples = self.stage.examples(*self._moments(), FITTED_TICKS, self.rng)
        self.motions, self.classes = self.stage.motion()[self.best], self.stage.classes
        del self.stage
        return examples

    def hard_strangers(self, embedding: Embedding, tables: np.ndarray, count: int) -> Examples:
        scale, recipe = self.preset.examples, self.recipe
        stage = self.staged(self._others(scale * recipe.everyday_ticks[1], round(scale * recipe.strangers / 2)))
        hard = stage.hard_moments(stage.leads(embedding, tables), count, self.rng)
        return stage.examples(hard, np.full(len(hard), len(self.job.labels)), FITTED_TICKS, self.rng)

    def validation(self) -> Iterator[Stage]:
        """Everyday motion of people whom no model trains on, in the postures of the gestures."""
        everyday = Everyday(self._signal, self._typical, splits=("validation",))
        for _ in range(round(self.preset.examples * self.recipe.everyday_ticks[2] / STAGE_TICKS)):
            yield self.staged(self._drawn(everyday, STAGE_TICKS, anyhow=0))

    def as_recorded(self, passages: list[Passage]) -> Iterator[Stage]:
        """Stages of the user's own passages, unchanged but for the time that the sums need to settle and to answer."""
        spare = SETTLING_TICKS * self._tick
        sizes = np.array([len(each.samples) // self._stride + 2 * spare for each in passages], np.int64)
        batches = np.cumsum(sizes) // (STAGE_TICKS * self._tick)
        for batch in np.unique(batches):
            some, ones = np.flatnonzero(batches == batch), np.ones(np.sum(batches == batch))
            cut = np.arange(len(some)), -spare * self._stride * ones, self._stride * ones, sizes[some]
            yield self.staged(excerpts([passages[number] for number in some], *cut))

    def staged(self, passages: list[Passage]) -> Stage:
        ticks = ticks_of([each.samples for each in passages], self._tick.bit_length() - 1, self.job, self.timing.rest)
        return Stage(ticks, self._tick, passages, self.recipe, self._grace)

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gesture's best moment and the idle moments, with their classes."""
        return np.append(self.best, self._idle), np.append(self.stage.classes, [len(self.job.labels)] * len(self._idle))

    def _gather_takes(self) -> None:
        """Gather each single gesture, with where it moves, its class, its fold, and how often to draw it."""
        job, calm = self.job, round(CALM_SECONDS * self.job.signal.rate_hz)
        folds, self._takes, rows = folds_of(job.classes, job.people, FOLDS), [], []
        for number in sorted(set(range(len(job.recordings))) - job.cut_out):
            start, stop = moving_span(job.recordings[number], job.signal.rate_hz)
            first = max(start - calm, 0)
            self._takes.append(job.recordings[number][first : stop + calm])
            rows.append((start - first, stop - first, job.classes[number], folds[number], -1, 0))
        for number, (samples, fold, marks, _) in enumerate(self.sections):
            self._takes += [samples[start:stop] for start, stop, _ in marks]
            rows += [(0, stop - start, index, fold, number, start) for start, stop, index in marks]
        table = np.array(rows, np.int64)
        self._spans, self._classes, self._folds, self._places = table[:, :2], table[:, 2], table[:, 3], table[:, 4:]
        # A class's takes weigh as much as its marks, so that one correction counts beside a thousand of those.
        kinds = 2 * self._classes + (self._places[:, 0] >= 0)
        weights = 1 / np.bincount(kinds)[kinds]
        self._weights = weights / np.bincount(self._classes, weights)[self._classes]

    def _sameness(self, gestures: list[np.ndarray]) -> float:
        """From 1, for takes as alike as one sitting's, down to 0, for takes that differ as many people's do."""
        postures = np.array([each[:, :3].mean(axis=0) for each in gestures])
        by_class = [postures[self._classes == index] for index in np.unique(self._classes)]
        spread = np.median([np.median(np.linalg.norm(each - np.median(each, axis=0), axis=1)) for each in by_class])
        sameness = float(np.interp(spread, self.recipe.posture_spread_mg, (1, 0)))
        return sameness / (1 + (self.job.sittings - 1) / self.recipe.halving_sittings)

    def copies(self, count: int) -> tuple[list[np.ndarray], np.ndarray]:
        """Varied copies of the takes, equally many of each class, and their classes."""
        sources = drawn_evenly(self._weights, count, self.rng)
        return self._varied(self._takes, self._spans, sources), self._classes[sources]

    def _varied(self, takes: list[np.ndarray], spans: np.ndarray, sources: np.ndarray) -> list[np.ndarray]:
        pieces = remade(takes, spans, sources, self._stride, self.variety, self.rng)
        vary(pieces, self.job, self.variety, self.rng)
        roughen(pieces, self.rng)
        return pieces

    def gestures(self, count: int) -> list[Passage]:
        """`count` passages that end soon after a gesture: in its own stream if it has one, or else in a scene."""
        marked = self._places[:, 0] >= 0
        marks = np.bincount(self._classes, marked)[self._classes]  # how many each take's class has
        per_class = marked / np.maximum(marks, 1)
        in_streams = round(count * self.recipe.in_streams * per_class.sum() / len(self.job.labels))
        weights = self._weights * np.where(marks, 1 - self.recipe.in_streams, 1)
        passages = self._around(drawn_evenly(per_class, in_streams, self.rng)) if in_streams else []
        if count > in_streams:
            sources = drawn_evenly(weights, count - in_streams, self.rng)
            copies = self._varied(self._takes, self._spans, sources)
            for (samples, start, stop), source in zip(self._scenes(copies), sources, strict=True):
                passages.append(Passage(samples, self._folds[source], np.array([[start, stop, self._classes[source]]])))
        once = count - round(self.recipe.twice * (count - in_streams))
        return passages[:once] + list(map(self._twice, passages[once:]))

    def _twice(self, scene: Passage) -> Passage:
        """The scene, with its gesture made once more just before."""
        start, stop, index = scene.marks[0]
        before, after = scene.samples[:stop], scene.samples[start:]
        gap = np.linspace(before[-1], after[0], round(self.rng.uniform(*GAP_SECONDS) * self._signal.rate_hz))
        marks = np.array([[start, stop, NO_CLASS], [stop + len(gap), 2 * stop - start + len(gap), index]])
        return Passage(np.concatenate([before, gap, after], dtype=np.float32), scene.fold, marks)

    def _around(self, sources: np.ndarray) -> list[Passage]:
        speeds = random_speeds(len(sources), self.recipe.stream_variety, self.rng) * self._stride
        before = (AROUND_TICKS + self.rng.random(len(sources))) * self._tick
        sizes = (before + self._spans[sources, 1] / speeds + self._grace * self._tick).astype(np.int64)
        sections, starts = self._places[sources].T
        passages = self._worn(excerpts(self.sections, sections, starts - before * speeds, speeds, sizes))
        for passage, start in zip(passages, before, strict=True):  # Its neighbours have passages of their own.
            passage.marks[np.abs(passage.marks[:, 0] - start) > 1.5, 2] = NO_CLASS
        return passages

    def _worn(self, passages: list[Passage]) -> list[Passage]:
        vary([each.samples for each in passages], self.job, self.recipe.stream_variety, self.rng)
        return passages

    def _scenes(self, gestures: list[np.ndarray]) -> list[tuple[np.ndarray, int, int]]:
        rng, count = self.rng, len(gestures)
        pauses = rng.uniform(*PAUSE_SECONDS, (count, 2)) * (rng.random((count, 1)) < self.recipe.paused)
        made = scenes(self._everyday, gestures, pauses, rng, AROUND_TICKS * self._tick / self._signal.rate_hz)
        return [(samples[: stop + self._grace * self._tick], start, stop) for samples, start, stop in made]

    def _others(self, ticks: int, strangers: int) -> list[Passage]:
        """About `ticks` ticks of motion that should give no event, and that many made-up gestures of no class."""
        lengths = np.array([len(each.samples) / self._stride / self._tick for each in self.sections])
        own = int(min(ticks * self.recipe.in_streams, MOST_OWN_COPIES * lengths.sum()))
        passages = self._drawn(self._everyday, ticks - own, self.recipe.anyhow) + self._strangers(strangers)
        if own >= PASSAGE_TICKS:
            passages += self._sampled(self.sections, lengths, own // PASSAGE_TICKS)
        if self.job.ignored:
            ignored = [Passage(each, number % FOLDS) for number, each in enumerate(self.job.ignored)]
            fills = np.maximum([len(each) / self._stride / self._tick / PASSAGE_TICKS for each in self.job.ignored], 1)
            # Half of the copies are shared out by recording, so that a short clip counts beside a whole day.
            count = int(min(IGNORED_SHARE * ticks / PASSAGE_TICKS, MOST_OWN_COPIES * fills.sum())) + 1
            passages += self._sampled(ignored, fills + fills.mean(), count)
        return passages

    def _drawn(self, everyday: Everyday, ticks: int, anyhow: float) -> list[Passage]:
        drawn = everyday.draw(ticks // PASSAGE_TICKS + 1, PASSAGE_TICKS * self._tick, self.rng, anyhow, MOUNTINGS)
        return [Passage(samples, number % FOLDS) for number, samples in enumerate(drawn.samples)]

    def _sampled(self, passages: list[Passage], weights: np.ndarray, count: int) -> list[Passage]:
        """Varied excerpts from random places. Each may start early, so that no motion is lost in settling."""
        sources, spare = drawn_evenly(weights, count, self.rng), SETTLING_TICKS * self._tick
        speeds = random_speeds(count, self.recipe.stream_variety, self.rng) * self._stride
        lengths = np.array([len(each.samples) for each in passages])[sources] / speeds + 2 * spare
        sizes = np.minimum(lengths, PASSAGE_TICKS * self._tick).astype(np.int64)
        starts = (self.rng.random(count) * (lengths - sizes + self._tick) - spare) * speeds
        return self._worn(excerpts(passages, sources, starts, speeds, sizes))

    def _strangers(self, count: int) -> list[Passage]:
        job, rng, recipe = self.job, self.rng, self.recipe
        parts, classes = [], []
        for source in drawn_evenly(self._weights, round(count * recipe.given_up), rng):
            if (part := given_up(self._takes[source], self._spans[source], job.signal.rate_hz, rng)) is not None:
                parts.append(part)
                classes.append(int(self._classes[source]))
        gestures, _ = self.copies(max(count - len(parts), 1))
        detours, estranged = round(count * recipe.detours), max(count // 10, 1)
        detour(gestures[:detours], job, self._signal.rate_hz, rng)
        redirect(gestures[detours:-estranged], job, rng)
        estrange(gestures[-estranged:], job, rng)
        classes = [NO_CLASS] * len(gestures) + classes
        if parts:
            gestures += self._varied(parts, np.array([(0, len(part)) for part in parts]), np.arange(len(parts)))
        made = enumerate(zip(self._scenes(gestures), classes, strict=True))
        return [Passage(scene[0], number % FOLDS, part_of=index) for number, (scene, index) in made]
