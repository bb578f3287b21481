"""From a job to a model: examples, views, tables, threshold."""

from msgspec.structs import replace

from tinymgm.training.bank import gesture_model, window_model
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.examples.variation import signal_as_worn
from tinymgm.training.examples.windows import WindowSupply
from tinymgm.training.job import Job, one_thread
from tinymgm.training.machine import train_machine
from tinymgm.training.paper.trainer import train_paper
from tinymgm.training.recipes import SpottingRecipe, WindowRecipe, recipe_for
from tinymgm.training.tables import TableFit
from tinymgm.training.views import choose_views
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model

PRESETS = ("tiny", "default", "max", "paper")


def train(job: Job) -> Model:
    _check_options(job)
    if job.preset == "paper":
        model = train_paper(job)
    elif job.task == "machine":
        model = train_machine(job)
    else:
        model = train_bank(job, recipe_for(job))
    return replace(model, task=job.task, signal=signal_as_worn(job))


def train_bank(job: Job, recipe: SpottingRecipe | WindowRecipe) -> Model:
    with one_thread():
        if isinstance(recipe, WindowRecipe):
            windows = WindowSupply(job, recipe)
            embedding, examples = choose_views(windows), windows.everything()
            return window_model(windows, TableFit(embedding, len(job.labels), recipe, examples), examples)
        gestures = GestureSupply(job, recipe)
        embedding, hard = choose_views(gestures), round(recipe.hard * gestures.preset.examples)
        fit = TableFit(embedding, len(job.labels), recipe, gestures.everything(), room=recipe.table_rounds * hard)
        for done in range(recipe.table_rounds):
            job.progress(0.6 + 0.3 * done / recipe.table_rounds)
            fit.add(gestures.hard_strangers(embedding, fit.tables, hard))
        return gesture_model(gestures, fit)


def _check_options(job: Job) -> None:
    if job.preset not in PRESETS:
        raise InputError(f"there is no preset {job.preset!r}; choose one of {', '.join(PRESETS)}")
    if job.preset == "paper":
        return
    if job.spare and not job.learnable:
        raise InputError("spare slots are for a model that learns; add --learnable")
    if job.options:
        raise InputError(f"{', '.join(job.options)}: only the paper preset takes that; leave it out")
    if job.task == "clips":
        job.check_two_classes()
