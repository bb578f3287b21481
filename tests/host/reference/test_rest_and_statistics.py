"""A bank's rest and a window's statistics, against values that can be worked out on paper."""

import numpy as np
from msgspec.structs import replace

from tests.models import plain_signal
from tinymgm.reference import Stream
from tinymgm_codegen.model import Model
from tinymgm_codegen.model import bank as banks
from tinymgm_codegen.model.decider import MOTION_CAP, Decider, Windows
from tinymgm_codegen.model.statistics import Statistic, Statistics

HOP, ENTRY = 4, 1 << banks.SCORE_SHIFT


def one_channel_model(**parts):
    """A tick is a sample. The only class gains 1 for each tick above 0."""
    tables = np.zeros((1, banks.CELLS, 2), np.uint8)
    tables[0, 63, 0] = 1
    stream = banks.SymbolStream(banks.Source("mean", 0), 0, (0, 0, 0))
    bank = replace(banks.Bank(0, (stream,), (((0, 0),) * 3,), tables), **parts)
    return Model(plain_signal(1), ("up",), bank, Decider(Windows(HOP), ((0, MOTION_CAP),)))


def window_scores(model, values):
    return (Stream(model).push_block(np.array(values, np.int16)[:, None]).scores[:, 0] // ENTRY).tolist()


def test_a_calm_tick_repeats_the_last_scored_one_until_the_sixteenth():
    creeping_past_zero = [-1] * 4 + [1] * 20
    assert window_scores(one_channel_model(), creeping_past_zero) == [4, 8, 8, 8, 8]
    resting = one_channel_model(rest=banks.Rest(motion=10, after=2))
    assert window_scores(resting, creeping_past_zero) == [0, 0, 0, 4, 8]
    assert window_scores(resting, [-1] * 4 + [100] * 20) == [4, 8, 8, 8, 8]


def test_a_window_gains_the_row_of_its_own_statistic_once_for_each_hop():
    tables = np.zeros((1, 8, 2), np.uint8)
    tables[0, :, 0] = range(8)
    statistics = Statistics(HOP, (Statistic("range", 0, (10, 20, 30, 40, 50, 60, 70)),), tables, weight=3)
    values = [-100] * 4 + [-75] * 4 + [-75] * 4 + [-20] * 4  # The three windows have the ranges 25, 0 and 55.
    assert window_scores(one_channel_model(statistics=statistics), values) == [2 * 2 * 3, 0, 5 * 2 * 3]
