"""The page that `evaluate --report` writes."""

from tinymgm.evaluation.advice import Advice
from tinymgm.evaluation.scores import Scores
from tinymgm.evaluation.trial import Trial
from tinymgm.reports import evaluation_text as text
from tinymgm.reports.evaluation_classes import draw_classes
from tinymgm.reports.evaluation_figures import draw_confusion, draw_timeline, draw_trade_off
from tinymgm.reports.page import Page
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.paper.nearest import Nearest

# A model that takes more than this share of a board's flash or RAM may leave too little for the rest of the firmware.
TIGHT_SHARE = 0.25


def evaluation_page(trial: Trial, scores: Scores, advice: list[Advice], model: Model) -> Page:
    """The report on an evaluation. `model` is the one that was scored, or else one fitted to all the training data."""
    minutes = sum(map(len, trial.samples)) / trial.signal.rate_hz / 60
    page = Page("Evaluation", f"{len(trial.recordings)} recordings, {minutes:,.1f} minutes, preset {model.preset}")
    page.facts(_facts(scores) | {"Split by": scores.split, "Classes": len(trial.labels)})
    for name, line in text.summary(trial, scores).items():
        page.text(f"{name}: {line}.")
    if advice:
        page.heading("Advice")
    for each in advice:
        page.warning(each.text)

    if trial.wear:
        page.heading("Worn all day")
        page.text(
            "Each gesture was set into everyday wrist motion, and the model's stream was run over it. A gesture is "
            "caught if it gives one event, with its own label, and mistaken if it gives another gesture's event."
        )
        page.table(*text.gesture_table(scores.gestures))
        if len(trial.wear) > 1 and scores.false_events_per_hour is not None:
            draw_trade_off(page, trial)
    if len(trial.labels) > 1:
        page.heading("Confusion")
        draw_confusion(page, scores)
    page.heading("Scores")
    page.text(f"A class's spread is the standard deviation between {scores.spread_between}, in points.")
    page.table(*text.score_table("Class", scores.classes))
    if scores.people:
        page.text("A person's spread is between classes.")
        page.table(*text.score_table("Person", scores.people))
    if scores.untrained:
        page.table(*text.untrained_table(scores))
    page.heading("Timeline")
    draw_timeline(page, trial)
    page.heading("Signals and maps")
    draw_classes(page, trial, model)
    page.heading("Cost")
    _cost(page, model)
    return page


def _facts(scores: Scores) -> dict[str, object]:
    if scores.caught is not None:
        delay = "-" if scores.delay_s is None else f"{scores.delay_s:.2f} s"
        false_events = text.rate(scores.false_events_per_hour)
        return {"Caught": text.percent(scores.caught), "False events an hour": false_events, "Delay": delay}
    if len(scores.labels) == 1:
        return {"Recognised": text.percent(scores.accuracy), "Taken for anomalies": text.percent(scores.unknown)}
    shares = {"Accuracy": scores.accuracy, "Chance": scores.chance, "Unknown": scores.unknown}
    return {name: text.percent(share) for name, share in shares.items()}


def _cost(page: Page, model: Model) -> None:
    page.text(f"Model {model.hash:08x}: {model.scorer.describe()}.")
    if isinstance(model.scorer, Nearest):
        page.text("It runs on no board. To get one that does, train with --match grid.")
        return
    size = footprint(model)
    page.facts({"Flash, estimated": f"{size.flash:,} B", "RAM, estimated": f"{size.ram:,} B"})
    rows = []
    for board in BOARDS.values():
        flash, ram = size.flash / board.flash.size, size.ram / board.ram.size
        fits = "no" if max(flash, ram) > 1 else "perhaps" if max(flash, ram) > TIGHT_SHARE else "likely"
        sizes = (f"{memory.size / 1024:,.0f} KB" for memory in (board.flash, board.ram))
        rows.append([board.title, *sizes, text.percent(flash), text.percent(ram), fits])
    page.table(["Board", "Flash", "RAM", "Flash used", "RAM used", "Fits"], rows)
    page.text(
        "These are estimates for the model and its scorer alone, as on a Cortex-M0, made without a compiler. "
        "Other cores differ, and a firmware adds its own code and buffers. For a board's exact figures, "
        "run tinymgm build."
    )
