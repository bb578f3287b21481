"""Which trainer each preset names."""

from collections.abc import Callable

from tinymgm.training.bank import train_bank
from tinymgm.training.job import Job
from tinymgm.training.paper.trainer import train_paper
from tinymgm.training.sizing import BANK_PRESETS
from tinymgm.training.spotting.suiting import suits_spotting
from tinymgm.training.spotting.trainer import train_spotting
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model


def _train_bank(job: Job) -> Model:
    if job.spare and not job.learnable:
        raise InputError("spare slots are for a model that learns; add --learnable")
    if job.options:
        raise InputError(f"{', '.join(job.options)}: only the paper preset takes that; leave it out")
    return train_spotting(job) if suits_spotting(job) else train_bank(job)


TRAINERS: dict[str, Callable[[Job], Model]] = {**dict.fromkeys(BANK_PRESETS, _train_bank), "paper": train_paper}
