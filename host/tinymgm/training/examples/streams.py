"""The user's own long recordings as passages: marked streams, and motion to ignore."""

from itertools import pairwise

import numpy as np

from tinymgm.signals.bursts import moving_span
from tinymgm.training.examples.stage import NO_CLASS, Passage
from tinymgm.training.examples.variation import stretch
from tinymgm.training.folds import FOLDS
from tinymgm.training.job import Job

LONGEST_SECTION_SECONDS = 600
CLEAR_SECONDS = 2  # A stream is not cut this near a mark.


def sections_of(job: Job) -> list[Passage]:
    """The marked streams in sections, and their marks without calm ends.

    A person's sections share a fold, unless there are too few people to fill the folds.
    """
    rate_hz, people = job.signal.rate_hz, sorted({stream.person for stream in job.streams})
    total, clear = sum(len(stream.samples) for stream in job.streams), round(CLEAR_SECONDS * rate_hz)
    length = max(int(min(LONGEST_SECTION_SECONDS * rate_hz, total / FOLDS / 2)), 2 * clear)
    sections: list[Passage] = []
    for samples, given, person in job.streams:
        marks, free = np.array(given, np.int64).reshape(-1, 3), np.ones(len(samples) + 1, bool)
        for mark in marks:
            mark[:2] = mark[0] + np.array(moving_span(samples[mark[0] : mark[1]], rate_hz))
            free[max(mark[0] - clear, 0) : mark[1] + clear // 2] = False
        places = np.append(np.flatnonzero(free), len(samples))
        cuts = places[np.searchsorted(places, np.arange(length, len(samples) - clear, length))]
        for start, stop in pairwise(np.unique([0, *cuts, len(samples)])):
            fold = (people.index(person) if len(people) >= FOLDS else len(sections)) % FOLDS
            inside = marks[(start <= marks[:, 0]) & (marks[:, 0] < stop)]
            sections.append(Passage(samples[start:stop], fold, inside - [start, start, 0]))
    return sections


def excerpts(
    passages: list[Passage], sources: np.ndarray, starts: np.ndarray, speeds: np.ndarray, sizes: np.ndarray
) -> list[Passage]:
    """Parts of the passages, as `stretch` cuts them, each with the marks that it holds."""
    pieces, made = stretch([each.samples for each in passages], sources, starts, speeds, sizes), []
    for piece, source, start, speed in zip(pieces, sources, starts, speeds, strict=True):
        _, fold, marks, _ = passages[source]
        if len(marks):
            marks = np.column_stack([((marks[:, :2] - start) / speed).astype(np.int64), marks[:, 2]])
            marks = marks[(marks[:, 1] >= 0) & (marks[:, 0] < len(piece))]
            marks[(marks[:, 0] < 0) | (marks[:, 1] >= len(piece)), 2] = NO_CLASS
        made.append(Passage(piece, fold, marks))
    return made
