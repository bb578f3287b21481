"""Packing a model into the one block of bytes that the C scorer reads. docs/formats.md specifies the block."""

import zlib
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from tinymgm_codegen.model import layout
from tinymgm_codegen.model.bank import Source, View, jitter_scale
from tinymgm_codegen.model.cell_learning import LOGS
from tinymgm_codegen.model.counter import Counter
from tinymgm_codegen.model.decider import AS_TRAINED, FIRST_COLUMN, Windows, motion_shift
from tinymgm_codegen.model.layout import LANES, BankLayout, Layout
from tinymgm_codegen.model.modes import Modes
from tinymgm_codegen.model.statistics import mean_shift

if TYPE_CHECKING:
    from tinymgm_codegen.model import Model

MAGIC = b"MGMB"


def layout_of(model: "Model") -> Layout:
    return Layout(model.scorer, model.signal, model.decider.way, model.counter is not None)


def pack(model: "Model", model_hash: int, labels: Sequence[str], description: bytes, counts: bytes) -> bytes:
    plan = layout_of(model)
    sections = {
        "ranges": b"".join(layout.RANGE.pack(*each) for each in model.decider.motion_ranges),
        "way": model.decider.way.packed(),
        "counter": _counter_section(model.counter) if model.counter else b"",
        "names": b"".join(label.encode() + b"\0" for label in labels),
        "description": description.ljust(layout.padded(len(description))),  # Padding with spaces keeps JSON valid.
        "counts": counts,
    } | (_bank_sections(plan.bank) if plan.bank else {})
    if plan.modes:
        sections["statistics"] = _modes_section(plan.modes)
    bodies = [sections.get(name, b"") for name in layout.SECTIONS[:-1]]
    bodies = [body.ljust(layout.padded(len(body)), b"\0") for body in bodies]
    fields = _header_fields(model, plan) | {"hash": model_hash, "classes": len(labels)}
    values = [fields.get(name, 0) for names in layout.HEADER_FIELDS.values() for name in names.split()]
    content = layout.HEADER.pack(MAGIC, *values, *accumulate(map(len, bodies), initial=layout.HEADER.size))
    content += b"".join(bodies)
    return content + zlib.crc32(content).to_bytes(4, "little")


def _counter_section(counter: Counter) -> bytes:
    tick_samples, shift, dead_band = counter.arguments
    return layout.COUNTER.pack(tick_samples, shift, counter.steady, dead_band)


def _modes_section(modes: Modes) -> bytes:
    size, pairs = layout.mode_size(modes), np.stack([modes.middles, modes.weights], axis=-1)
    records = (
        (layout.MODE.pack(owner, offset) + levels.tobytes()).ljust(size, b"\0")
        for owner, offset, levels in zip(modes.owners, modes.offsets, pairs, strict=True)
    )
    return layout.MODES.pack(modes.low_octaves, modes.limit, size) + b"".join(records)


def _header_fields(model: "Model", plan: Layout) -> dict[str, int]:
    signal, decider = model.signal, model.decider
    lessons = plan.bank and plan.bank.bank.path_learning
    fields = {
        # The lowest version that can run the model, so that products in the field take every update that they can.
        "version": 2 if model.sensitivity != AS_TRAINED or plan.modes or (lessons and lessons.crowding) else 1,
        "eagerness": (model.sensitivity - AS_TRAINED) % 256,
        "parts": plan.parts,
        "way": decider.way.number,
        "channels": len(signal.channels),
        "motion_shift": motion_shift(signal.motion_channels),
        "other_channels": len(signal.channels) - signal.motion_channels,
        "trained": len(model.labels),
        "slots": model.slots,
        "columns": plan.columns,
        "hop": decider.way.hop if isinstance(decider.way, Windows) else 0,
        "total_at": plan.total_at,
        "memory_size": plan.memory_size,
        "counts_size": model.scorer.counts_size,
        "rate_millihz": round(signal.rate_hz * 1000),
        "most_ticks": model.most_ticks,
        "tick_bound": model.scorer.tick_bound,
        "background_bias": decider.background_bias % 2**32,
        "sure_margin": decider.sure_margin,
        "confidence_step": model.confidence_step,
    }
    if plan.modes:
        fields["tick_extra"] = plan.modes.tick - 1
    if not plan.bank:
        return fields
    bank = plan.bank.bank
    if bank.statistics:
        fields |= {"mean_shift": mean_shift(bank.statistics.hop), "weight": bank.statistics.weight}
    return fields | {
        "tick_shift": bank.tick_shift,
        "rest_after": bank.rest.after,
        "rest_motion": bank.rest.motion,
        "view_passes": len(plan.bank.view_passes),
        "statistic_passes": len(plan.bank.statistic_passes),
        "depth": plan.bank.depth,
        "jitter_scale": jitter_scale(bank.tick),
        "most_jitter": bank.most_jitter,
        "history_at": plan.bank.history_at,
        "history_end": plan.bank.history_end,
    }


def _bank_sections(plan: BankLayout) -> dict[str, bytes]:
    bank = plan.bank
    taps = [_taps(plan, view) for view in bank.views]
    sections = {
        "sources": b"".join(_combined_source(plan, source) for source in plan.combined),
        "streams": b"".join(
            layout.STREAM.pack(*stream.cuts, plan.level_at(stream.source), *plan.looks_back(stream), symbol)
            for stream, symbol in zip(bank.streams, plan.symbol, strict=True)
        ),
        "views": _passes(plan.view_passes, taps, bank.tables),
    }
    if statistics := bank.statistics:
        heads = [layout.STATISTIC.pack(plan.value_at(each), *each.cuts) for each in statistics.chosen]
        sections["statistics"] = _passes(
            plan.statistic_passes, heads, statistics.columns_for(bank.slots + bank.other_modes)
        )
    if learning := bank.cell_learning:
        numbers = learning.views, plan.history_end, learning.untaught, learning.newcomer, bank.reciprocal
        head = layout.CELL_LEARNING.pack(*numbers, bytes(LOGS.tolist()), learning.gains.tobytes())
        sections["learning"] = head + b"".join(taps[: learning.views]) + learning.surprises.tobytes()
    if lessons := bank.path_learning:
        places = plan.history_end, plan.matches_at, plan.budgets_at
        settings = lessons.moving, lessons.kept, lessons.pause, lessons.floor, lessons.crowding
        sections["learning"] = layout.PATH_LEARNING.pack(*places, *settings)
    return sections


def _combined_source(plan: BankLayout, source: Source) -> bytes:
    """The bytes for a source that sums three channels: the offsets of its first input and its result, and a shift.

    The kind "size" sums means, and is shifted right by 2 so that it fits the history's 16 bits. The other sums details.
    """
    first, shift = (
        (Source("mean", source.channel), 2) if source.kind == "size" else (Source("detail", source.channel), 0)
    )
    return layout.SOURCE.pack(plan.level_at(first), plan.level_at(source), shift)


def _taps(plan: BankLayout, view: View) -> bytes:
    return layout.TAPS.pack(*(plan.symbol[stream] + 2 * lag for stream, lag in view))


def _passes(passes: Sequence[tuple[range, int]], heads: Sequence[bytes], tables: np.ndarray) -> bytes:
    """The bytes of some tables, in passes: each pass holds a group of tables, with eight columns of each.

    `tables` is (tables, rows, columns). `heads` has the bytes that precede each table and say how its row is found.
    """
    content = []
    for numbers, column in passes:
        entries = tables[numbers.start : numbers.stop, :, column : column + LANES].astype(np.uint32)
        words = (entries << 4 * np.arange(entries.shape[2], dtype=np.uint32)).sum(axis=2).astype("<u4")
        records = b"".join(heads[number] + rows.tobytes() for number, rows in zip(numbers, words, strict=True))
        content.append(layout.PASS.pack(len(records), 4 * (FIRST_COLUMN + column)) + records)
    return b"".join(content)
