"""From a job to a model."""

from msgspec.structs import replace

from tinymgm.training.bank import train_bank
from tinymgm.training.everyday import Everyday
from tinymgm.training.job import Job
from tinymgm.training.paper.trainer import train_paper
from tinymgm.training.spotting.trainer import train_spotting
from tinymgm.training.wearing import signal_as_worn
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model

PRESETS = ("tiny", "default", "max", "paper")


def train(job: Job) -> Model:
    return replace(_trained(job), task=job.task, signal=signal_as_worn(job))


def _trained(job: Job) -> Model:
    if job.preset not in PRESETS:
        raise InputError(f"there is no preset {job.preset!r}; choose one of {', '.join(PRESETS)}")
    if job.preset == "paper":
        return train_paper(job)
    if job.spare and not job.learnable:
        raise InputError("spare slots are for a model that learns; add --learnable")
    if job.options:
        raise InputError(f"{', '.join(job.options)}: only the paper preset takes that; leave it out")
    if job.task == "gestures" and Everyday.serves(job.signal):
        return train_spotting(job)
    return train_bank(job)
