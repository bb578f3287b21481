"""From a job to a model: examples, views, tables, threshold."""

import numpy as np
from msgspec.structs import replace

from tinymgm.training.bank import gesture_model, window_model
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.examples.variation import signal_as_worn
from tinymgm.training.examples.windows import WindowSupply
from tinymgm.training.job import Job, one_thread
from tinymgm.training.machine import train_machine
from tinymgm.training.paper.trainer import train_paper
from tinymgm.training.recipes import MARKED_GESTURES, RECIPES, SpottingRecipe, WindowRecipe
from tinymgm.training.tables import fit_tables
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
        mostly_marked = job.task == "gestures" and len(job.cut_out) > len(job.recordings) / 2
        model = train_bank(job, MARKED_GESTURES if mostly_marked else RECIPES[job.task])
    return replace(model, task=job.task, signal=signal_as_worn(job))


def train_bank(job: Job, recipe: SpottingRecipe | WindowRecipe) -> Model:
    rng = np.random.default_rng(job.seed)
    with one_thread():
        supply = (
            GestureSupply(job, recipe, rng) if isinstance(recipe, SpottingRecipe) else WindowSupply(job, recipe, rng)
        )
        embedding = choose_views(job, recipe, supply, rng)
        examples = supply.everything()
        fit = fit_tables(job, recipe, supply, embedding, examples)
        return gesture_model(supply, fit) if isinstance(supply, GestureSupply) else window_model(supply, fit, examples)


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
