"""Trains in a process of its own, which writes nothing. So the page stays alive, and Cancel works at once."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event
from typing import Any

import msgspec

from tinymgm.estimator.training_data import read_training_data
from tinymgm.evaluation.estimate import Evaluation, estimate_of
from tinymgm.evaluation.trial import SWEEP, try_training
from tinymgm.reports.evaluation import evaluation_page
from tinymgm.studio.words import counted
from tinymgm_codegen.compilers import cache_folder
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import encode_model

Send = Callable[[Any], None]


class Slip(msgspec.Struct):
    """One mistake of a model, and where to find its picture."""

    source: str  # relative to the folder
    start_s: float
    end_s: float
    truth: str | None
    answer: str | None


class Verdict(msgspec.Struct):
    """How well a model does, as it is kept beside the model."""

    model_hash: int
    stamp: str  # of the folder as it was trained on
    share: float | None = None  # of the gestures that were caught, or of the answers that were right
    false_events_per_hour: float | None = None
    shares: dict[str, float] = {}
    tried: str = ""
    holds_for: str = ""
    advice: list[str] = []
    suggests_balanced: bool = False
    slips: list[Slip] = []


class CancelledError(TinymgmError):
    pass


def in_a_process(work: Callable[..., None], cancelled: Event, *arguments: Any) -> Iterator[Any]:
    """Yields what `work(send, *arguments)` sends. Raises what it raises, or if it is `cancelled` or dies."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(work, theirs, *arguments), daemon=True)
    process.start()
    theirs.close()
    try:
        while not cancelled.is_set():
            if not ours.poll(0.1):
                continue
            if (message := ours.recv()) is None:
                return
            if isinstance(message, TinymgmError):
                raise message
            yield message
        raise CancelledError("Cancelled. Nothing was changed.")
    except EOFError:
        raise TinymgmError("training stopped suddenly, and nothing was changed; the terminal may say why") from None
    finally:
        process.kill()
        process.join()
        ours.close()


def train(send: Send, folder: Path, stamp: str) -> None:
    """Sends the share done, again and again; the model's file as soon as there is one; and then the `Verdict`."""
    data = read_training_data([folder], {"jobs": -1})
    trained = data.train(lambda share: send(share / 2))
    verdict = Verdict(trained.model.hash, stamp, advice=trained.notes)
    send(encode_model(trained.model))
    try:
        result = estimate_of(trained.classifier, data.recordings, lambda share: send((1 + share) / 2))
    except InputError as error:
        verdict.advice.append(f"It could not be tested: {error}")
    else:
        _fill_in(verdict, result, folder)
    send(verdict)


def report(send: Send, folder: Path, model: Model) -> None:
    """Sends the share done, and then the page that `evaluate` would write."""
    os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))  # It keeps a list of fonts there.
    data = read_training_data([folder], {"jobs": -1}, with_held_out=True)
    classifier = data.classifier.set_params(task=data.task())
    trial = try_training(classifier, data.recordings, sensitivities=SWEEP, progress=send)
    send(evaluation_page(Evaluation.of(trial), model).html())


def _run(work: Callable[..., None], pipe: Connection, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the studio, which then ends this process.
    with suppress(BrokenPipeError):
        try:
            work(pipe.send, *arguments)
            pipe.send(None)
        except (TinymgmError, OSError) as error:
            pipe.send(TinymgmError(str(error)))


def _fill_in(verdict: Verdict, result: Evaluation, folder: Path) -> None:
    scores = result.scores
    if scores.task == "gestures" and scores.caught is not None:
        verdict.share, verdict.false_events_per_hour = float(scores.caught), scores.false_events_per_hour
        recorded = scores.caught_is == "recorded"
        verdict.tried = counted(scores.marks if recorded else scores.recordings, "gesture") + " that it had not seen"
        verdict.tried += "" if recorded else ", set into other people's everyday motion"
        verdict.shares = {
            label: float(each.caught) for label, each in scores.gestures.items() if each.caught is not None
        }
    else:
        verdict.share, verdict.tried = float(scores.accuracy), "motion that it had not seen"
        verdict.shares = {label: float(each.accuracy) for label, each in scores.classes.items()}
    verdict.holds_for = result.in_short()["Holds for"]
    verdict.advice += [each.text for each in result.advice]
    verdict.suggests_balanced = any(each.kind == "balanced" for each in result.advice)
    pairs = [(each, each.label, each.instead) for each in scores.misses]
    pairs += [(each, each.instead, each.label) for each in scores.false_events]
    verdict.slips = [
        Slip(Path(each.file).relative_to(folder).as_posix(), float(each.time_s), float(each.end_s), truth, answer)
        for each, truth, answer in pairs
        if Path(each.file).is_relative_to(folder)
    ]
