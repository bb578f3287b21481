"""Merging two models of the published method (docs/paper.md), which count transitions between the cells of a grid."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.paper.scorer import MAX_TRAINED_RECORDS, ORIGIN, SUM_MAX, Paper, scale_for
from tinymgm_codegen.model.paper.transitions import CELLS, GROUP, SLOT, Table, read_taught

SAME_RATE = 0.02  # sample rates that differ by no more than this fraction count as the same


def merged(model: Model, other: Model, slots: Sequence[int]) -> Model:
    """One model whose trained counts are all those of both, trained and taught. Class i of `other` goes to slots[i].

    Each model's cells were sized to its own training data. Along each channel the merged grid has the wider of the two
    sizes, which is what training on all the data would have given.
    """
    check_mergeable(model, other)
    ours = _paper(model)
    sizes = np.maximum(_cell_sizes(model), _cell_sizes(other))
    table = Table.sum([_moved(model, sizes, range(len(model.all_labels))), _moved(other, sizes, slots)]).unsaturated()
    scales = tuple(map(scale_for, (sizes * model.signal.scales).tolist()))
    if len(table.keys) > MAX_TRAINED_RECORDS or table.counts.sum() > SUM_MAX:
        raise InputError("together the models hold too many transitions; train them with a smaller --flash")
    scorer = replace(ours, grid=replace(ours.grid, scales=scales), trained=table.records())
    return replace(model, labels=model.all_labels, scorer=scorer, taught_labels=(), counts=bytes(len(model.counts)))


def check_mergeable(model: Model, other: Model) -> None:
    if type(model.scorer) is not type(other.scorer):
        raise InputError("the models are of different kinds; train both with the same preset and match")
    settings = _embedding(other)
    for name, value in _embedding(model).items():
        if value != settings[name]:
            raise InputError(f"the models differ in {name} ({value} and {settings[name]}); train both with the same")
    ours, theirs = model.signal, other.signal
    if ours.channels != theirs.channels or (ours.unit == "raw") != (theirs.unit == "raw"):
        raise InputError("the models take different channels or units; train both on the same")
    if abs(ours.rate_hz / theirs.rate_hz - 1) > SAME_RATE:
        raise InputError(f"the models run at {ours.rate_hz:g} and {theirs.rate_hz:g} Hz; train both at the same rate")


def _embedding(model: Model) -> dict[str, object]:
    if isinstance(model.scorer, Paper):
        return {name: getattr(model.scorer.grid, name) for name in ("delay", "dimension", "tau", "bins", "joint")}
    return {name: getattr(model.scorer, name) for name in ("delay", "dimension", "slide")} | {"window": model.window}


def _paper(model: Model) -> Paper:
    assert isinstance(model.scorer, Paper)
    return model.scorer


def _cell_sizes(model: Model) -> np.ndarray:
    """The width of each channel's cells, in the recordings' own unit."""
    multipliers, shifts = np.array(_paper(model).grid.scales).T
    return 2.0**shifts / multipliers / model.signal.scales


def _moved(model: Model, sizes: np.ndarray, slots: Sequence[int]) -> Table:
    """The model's trained and taught counts, with class i moved to slots[i], on a grid of cells `sizes` wide.

    Each count goes to the new cell that holds the centre of its old one.
    """
    paper, ratios = _paper(model), _cell_sizes(model) / sizes
    table = Table.from_records(np.concatenate([paper.trained, read_taught(model.counts, paper.grid.record_size)[0]]))
    keys, counts = table.where(table.keys[:, SLOT] < len(slots))
    stretch = np.tile(ratios, 2 * paper.grid.dimension) if paper.grid.joint else ratios[keys[:, GROUP], None]
    keys[:, SLOT] = np.array(slots)[keys[:, SLOT]]
    keys[:, CELLS:] = np.rint((keys[:, CELLS:].astype(int) - ORIGIN) * stretch) + ORIGIN
    return Table(keys, counts)
