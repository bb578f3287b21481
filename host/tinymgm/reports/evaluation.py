"""The page that `evaluate --report` writes."""

from tinymgm.evaluation import text
from tinymgm.evaluation.estimate import Evaluation
from tinymgm.evaluation.scores import Scores
from tinymgm.reports.evaluation_classes import draw_classes
from tinymgm.reports.evaluation_figures import draw_confusion, draw_strangeness, draw_timeline, draw_trade_off
from tinymgm.reports.page import Page
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.paper.nearest import Nearest

# A model that takes more than this share of a board's flash or RAM may leave too little for the rest of the firmware.
TIGHT_SHARE = 0.25
MOST_MISTAKES = 200


def evaluation_page(result: Evaluation, model: Model) -> Page:
    """The report on an evaluation. `model` is the one that was scored, or else one fitted to all the training data."""
    trial, scores, advice = result
    minutes = sum(map(len, trial.samples)) / trial.signal.rate_hz / 60
    page = Page("Evaluation", f"{len(trial.recordings)} recordings, {minutes:,.1f} minutes, preset {model.preset}")
    page.facts(_facts(scores) | {"Split by": scores.split, "Classes": len(trial.labels)})
    for name, line in text.summary(trial, scores).items():
        page.text(f"{name}: {line}.")
    if advice:
        page.heading("Advice")
    for each in advice:
        page.warning(each.text)

    if scores.gestures:
        page.heading("Worn all day")
        page.text(
            "The model's stream was run over your own marked and ignored recordings. Gestures from takes were set into "
            "other people's everyday motion instead, to make up scenes. A mark is caught if it gets its own label, and "
            "mistaken if it gets another."
        )
        _tables(page, text.stream_tables(scores))
        if len(trial.cards) > 1 and None not in (scores.caught, scores.false_events_per_hour):
            draw_trade_off(page, trial)
    if mistakes := text.mistake_lines(scores, MOST_MISTAKES):
        page.heading("Misses and false events")
        _tables(page, [([title], [[line] for line in lines]) for title, lines in mistakes.items()])
    if scores.decisions:
        if len(trial.labels) > 1:
            page.heading("Confusion")
            draw_confusion(page, scores)
        page.heading("Scores")
        page.text(
            f"A class's spread is the standard deviation between {scores.spread_between}, in points."
            + " A person's spread is between classes." * bool(scores.people and scores.task != "gestures")
        )
        _tables(page, text.score_tables(scores))
        page.heading("Timeline")
        draw_timeline(page, trial)
        page.heading("Signals and maps")
        draw_classes(page, trial, model)
    draw_strangeness(page, trial, model)
    page.heading("Cost")
    _cost(page, model)
    return page


def _tables(page: Page, tables: list[text.HeaderAndRows]) -> None:
    for header, rows in tables:
        if rows:
            page.table(header, rows)


def _facts(scores: Scores) -> dict[str, object]:
    shares = {"Accuracy": scores.accuracy, "Chance": scores.chance, "Unknown": scores.unknown}
    if len(scores.labels) == 1:
        shares = {"Recognised": scores.accuracy, "Taken for anomalies": scores.unknown}
    if scores.window and scores.decisions:
        return {name: text.percent(share) for name, share in shares.items()}
    return {"Caught": text.percent(scores.caught), "False events an hour": text.rate(scores.false_events_per_hour)}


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
