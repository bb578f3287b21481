"""The slow things that the buttons ask for. Each runs in a thread, and calls the library as its command does."""

import shutil
import tempfile
from pathlib import Path

import msgspec

from tinymgm.demo.examples import credit, example_takes
from tinymgm.device.fetching import fetch
from tinymgm.device.flashing import Flasher
from tinymgm.device.recorder import Watch, check_names, record_take
from tinymgm.device.source import LiveSource
from tinymgm.device.uploading import find_target
from tinymgm.device.verification import verify
from tinymgm.estimator.saving import check_holds_no_lessons
from tinymgm.folder.changes import Change, inside
from tinymgm.folder.editing import Editor
from tinymgm.reading.convert import to_samples
from tinymgm.reading.sources import INBOX
from tinymgm.studio import trainer
from tinymgm.studio.boards import BoardChoice
from tinymgm.studio.live import LiveTake
from tinymgm.studio.words import counted, sentence
from tinymgm.studio.workbench import MODEL_FILE, VERDICT_FILE, Workbench
from tinymgm_codegen.build.firmware import cautions
from tinymgm_codegen.build.universal import build_universal
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import decode_model
from tinymgm_codegen.targets.export import format_named, write_package

_VERIFIED_SECONDS = 20  # of each recording


def add_examples(bench: Workbench, task: str) -> None:
    def add(editor: Editor) -> None:
        for take in example_takes(task):
            editor.add_take(take)
        editor.change.write(bench.folder / "CREDIT.txt", credit(task))

    bench.edit("Added the example recordings", add)


def start_take(bench: Workbench, label: str, subject: str | None, ignore: bool, seconds: float | None) -> None:
    def record(source: LiveSource, watch: Watch) -> None:
        try:
            with bench.changing(recording=True):
                take = record_take(source, bench.folder, label, None, subject, ignore, seconds, watch)
                with Change(bench.folder, what := f"Recorded “{label}”") as change:
                    for path in take.paths:
                        change.adopt(path)
        except TinymgmError as error:
            bench.say(str(error), "problem")
            return
        saved = [f"{what}.", "" if ignore else take.motion, *map(sentence, take.notes)]
        if take.failure:
            raise TinymgmError(f"{take.failure}. What it had recorded is saved")
        bench.say(" ".join(saved), "doubt" if take.notes else "good", what)

    check_names(label, subject)
    with bench.busy("Recording"):
        if not bench.live.choice:
            raise TinymgmError("connect a board first")
        bench.live.take = LiveTake(label, record)


def train(bench: Workbench) -> None:
    with bench.busy("Training") as chore:
        check_holds_no_lessons(bench.folder / MODEL_FILE)
        bench.look()
        stamp, content, verdict, chore.doing = str(bench.shelf.stamp), None, None, "Learning from your examples"
        try:
            for message in trainer.in_a_process(trainer.train, chore.cancelled, bench.folder, stamp):
                if isinstance(message, bytes):
                    content, chore.doing = message, "Testing how well it does"
                elif isinstance(message, trainer.Verdict):
                    verdict = message
                else:
                    chore.share = message
        except TinymgmError as error:
            if not content:
                raise
            cause = "that was cancelled" if chore.cancelled.is_set() else error
            verdict = trainer.Verdict(decode_model(content, MODEL_FILE).hash, stamp)
            verdict.advice = [f"It is not tested, as {cause}"]
        with bench.changing(), Change(bench.folder, "Trained a model") as change:
            change.write(bench.folder / MODEL_FILE, content or b"")
            change.write(bench.folder / VERDICT_FILE, msgspec.json.encode(verdict))


def report(bench: Workbench, model: Model) -> tuple[bytes, str]:
    with bench.busy("Writing the full report") as chore:
        chore.doing, page = "Testing on every recording in turn", ""
        for message in trainer.in_a_process(trainer.report, chore.cancelled, bench.folder, model):
            if isinstance(message, str):
                page = message
            else:
                chore.share = message
        return page.encode(), "report.html"


def flash(bench: Workbench, board: BoardChoice, model: Model | None) -> None:
    with bench.busy("Flashing") as chore, bench.live.released(board):
        said: list[str] = []

        def tell(words: str) -> None:
            chore.doing = bench.shorter(words)
            said.append(words)

        target = find_target(None, board.port)
        _check_inbox(bench)
        with tempfile.TemporaryDirectory(dir=bench.scratch) as scratch:
            Flasher(model, bench.folder, bench.folder, Path(scratch), tell).flash(target)
        warnings = [*cautions(model, target.board), *(each for each in said if str(bench.folder) in each)]
        done = f"The {target.board.title} " + ("now runs your model." if model else "is ready to record.")
        bench.say(" ".join([done, *warnings]), "doubt" if warnings else "good")


def check(bench: Workbench, board: BoardChoice, model: Model) -> None:
    """Play some of the folder's recordings to the board and to the reference, and compare every answer."""
    with bench.busy("Checking") as chore, bench.live.released(board):
        recordings = bench.shelf.some_recordings()
        most = max(round(_VERIFIED_SECONDS * model.signal.rate_hz), 2 * (model.window or 0))
        samples = [to_samples(each, model.signal)[:most] for each in recordings]
        result = verify(model, samples, board.port or "emu://", lambda share: setattr(chore, "share", share))
        if found := result.difference:
            what = f"{recordings[found.recording].name}, sample {found.sample}, {found.what}"
            raise TinymgmError(f"the board answers differently: {what} is {found.got}, and not {found.expected}")
        bench.say(f"The board gave exactly the same answer as the studio, all {counted(result.decisions, 'time')}.")


def bring_in_clips(bench: Workbench, board: BoardChoice) -> None:
    with bench.busy("Fetching") as chore, bench.live.released(board), bench.changing():
        _check_inbox(bench)
        clips = fetch(str(board.port), bench.folder, progress=lambda share: setattr(chore, "share", share))
    bench.say(f"The board had {counted(len(clips), 'new clip')}." + " Check them on the Try screen." * bool(clips))


def export(bench: Workbench, model: Model, layout: str) -> tuple[bytes, str]:
    """The contents and the name of a download. `layout` is an export's format, or else a board."""
    with bench.busy("Preparing the download"), tempfile.TemporaryDirectory(dir=bench.scratch) as scratch:
        folder, next_step = Path(scratch, "model"), ["Drag it onto the MICROBIT drive."]
        if layout == "microbit":
            build_universal(model, path := folder / "model.hex")
        else:
            target, written = format_named(layout), write_package(model, "model", layout, folder).written
            next_step = [
                target.NEXT_STEP.format(name="model"),
                *getattr(target, "cautions", lambda *_: ())(model, "model"),
            ]
            projects = [each for each in written if each.suffix == ".mkcd" or len(written) == 1]
            path = projects[0] if projects else Path(shutil.make_archive(f"{folder}-{layout}", "zip", scratch, "model"))
        bench.say(" ".join([f"Downloaded {path.name}.", *next_step]), "hint")
        return path.read_bytes(), path.name


def _check_inbox(bench: Workbench) -> None:
    inside(bench.folder, bench.folder / INBOX / "clip")
