"""Proof that a board answers exactly as the reference does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from tinymgm.device.link import Link, open_link
from tinymgm.device.protocol import BoardDecision
from tinymgm.device.teaching import read_taught
from tinymgm.reference import Decision, Stream
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import describe

# The reference scores only this many samples before the board gets them, because a board that waits too long for a
# request stops taking the host's samples and goes back to its sensor.
_BLOCK_SAMPLES = 4096


@dataclass(frozen=True)
class Difference:
    recording: int  # counted from 0
    sample: int  # samples since the reset
    final: bool  # whether the difference is in the last decision, which is about the whole recording
    what: str
    expected: object
    got: object


@dataclass
class Verification:
    decisions: int = 0  # how many decisions were identical
    samples: int = 0
    retries: int = 0
    taught: bool = False  # whether the reference used counts read from the board, instead of the model file's
    difference: Difference | None = None  # the first one found; nothing after it is compared

    @property
    def passed(self) -> bool:
        return self.decisions > 0 and self.difference is None


def verify(
    model: Model,
    samples: Sequence[np.ndarray],
    port: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Verification:
    """Play int16 recordings to a board and to the reference, each from a reset, and compare their decisions.

    Both run at the sensitivity that the board was built with.
    Raises if the link fails or the board holds another model. A difference is returned in the result.
    """
    _check_samples(model, samples)
    total = sum(map(len, samples))
    with open_link(port, model) as link:
        link.require_model(model)
        link.reset()
        # The reference takes the board's counts only if it was taught, or was built with other counts than the file
        # has. Otherwise it takes the file's, so that damaged counts on the board show up as a difference.
        own_counts = link.status.taught or link.description.counts_crc != describe(model).counts_crc
        result = Verification(taught=model.learns and own_counts)
        if result.taught:
            model = read_taught(link, model)
        stream = Stream(model.with_sensitivity(link.description.sensitivity))

        def advance(count: int) -> None:
            result.samples += count
            progress(result.samples / total)

        for number, recording in enumerate(samples):
            for sample, final, expected, got in _pairs(link, stream, recording, advance):
                result.retries = link.session.retries
                if expected and link.status.version == 2:  # Such firmware counts repetitions in 16 bits.
                    expected = expected._replace(repetitions=expected.repetitions % 2**16)
                if expected != got:
                    result.difference = Difference(number, sample, final, *_contrast(expected, got, model))
                    return result
                result.decisions += 1
    return result


def _check_samples(model: Model, samples: Sequence[np.ndarray]) -> None:
    channels = len(model.signal.channels)
    if any(each.dtype != np.int16 or each.shape[1:] != (channels,) for each in samples):
        raise InputError(f"each recording must be an int16 array of (samples, {channels})")
    longest, needed = max(map(len, samples), default=0), model.window or model.scorer.tick
    if longest < needed:
        raise InputError(
            f"nothing to compare: a decision takes {needed} samples, and the longest recording has {longest}; "
            "give a longer one"
        )


def as_on_board(decision: Decision) -> BoardDecision:
    return BoardDecision(
        decision.index, decision.event_index, decision.repetitions, decision.scores, decision.confidence
    )


def _pairs(
    link: Link, stream: Stream, samples: np.ndarray, advance: Callable[[int], None]
) -> Iterator[tuple[int, bool, BoardDecision | None, BoardDecision | None]]:
    """Yields (sample, whether it is the final decision, the reference's answer, the board's) for each decision.

    Where only one side decides at a sample, the other's answer is None.
    """
    link.reset(link.description.sensitivity)
    stream.reset()
    for start in range(0, len(samples), _BLOCK_SAMPLES):
        block = samples[start : start + _BLOCK_SAMPLES]
        due = {decision.sample: as_on_board(decision) for decision in stream.push(block)}
        made = dict(link.feed(block, stops=due))
        for sample in sorted(due | made):
            yield sample, False, due.get(sample), made.get(sample)
        advance(len(block))
    if len(samples):
        yield len(samples), True, as_on_board(stream.finish()), link.finish()


def _contrast(expected: BoardDecision | None, got: BoardDecision | None, model: Model) -> tuple[str, object, object]:
    """The first difference, as (what, expected, got). Scores are compared first, since the label follows from them."""
    if expected is None or got is None:
        return "decision", "one" if expected else "none", "one" if got else "none"

    def name(index: int) -> str:
        return {-1: "unknown", **dict(enumerate(map(repr, model.all_labels)))}.get(index, f"#{index}")

    fields: list[tuple[str, object, object]] = [
        *((f"score of {name(index)}", *pair) for index, pair in enumerate(zip_longest(expected.scores, got.scores))),
        ("label", name(expected.class_index), name(got.class_index)),
        ("event", name(expected.event_index), name(got.event_index)),
        ("confidence", expected.confidence, got.confidence),
        ("repetitions", expected.repetitions, got.repetitions),
    ]
    return next((field for field in fields if field[1] != field[2]), ("decision", expected, got))
