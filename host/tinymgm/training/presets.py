"""Which trainer each preset names."""

from collections.abc import Callable

from tinymgm.training.bank import train_bank
from tinymgm.training.job import Job
from tinymgm.training.paper.trainer import train_paper
from tinymgm.training.sizing import BANK_PRESETS
from tinymgm_codegen.model import Model

TRAINERS: dict[str, Callable[[Job], Model]] = {**dict.fromkeys(BANK_PRESETS, train_bank), "paper": train_paper}
