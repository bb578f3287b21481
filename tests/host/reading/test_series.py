import numpy as np
import pandas as pd
import pytest

from tests.tables import lines, plain, write
from tinymgm.reading import is_series, read_series
from tinymgm_codegen.errors import InputError

DAYS = pd.bdate_range("1999-12-01", periods=60)
VALUES = (2.3938 + np.sin(np.arange(60)) / 100).round(4)


def dated(spelling, days=DAYS):
    return ["date,rate", *(f'"{day.strftime(spelling)}",{value}' for day, value in zip(days, VALUES, strict=True))]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%b-%y", "%b %d, %Y", "%A, %d %B %Y"],
)
def test_dates_in_any_usual_spelling(tmp_path, spelling):
    path = write(tmp_path / "rates.csv", dated(spelling))
    series = read_series(path)
    assert is_series(path)
    assert (series.names, series.values[:, 0].tolist()) == (("rate",), VALUES.tolist())
    np.testing.assert_array_equal(series.stamps, DAYS.to_numpy())


def test_newest_first_is_turned_round_and_missing_values_are_named(tmp_path):
    header, *rows = dated("%Y-%m-%d")
    series = read_series(write(tmp_path / "rates.csv", [header, "2001-01-01,.", *rows[::-1]]))
    assert series.values[:, 0].tolist() == VALUES.tolist()
    assert ["line 2" in series.notes[0], "sorted" in series.notes[1]] == [True, True]


def test_day_or_month_first_is_asked_only_where_the_order_depends_on_it(tmp_path):
    header, *rows = dated("%d/%m/%Y", pd.date_range("2001-01-01", periods=60, freq="MS"))
    assert read_series(write(tmp_path / "a.csv", [header, *rows])).stamps[1] == "01/02/2001"
    with pytest.raises(InputError, match="day or its month first"):
        read_series(write(tmp_path / "b.csv", [header, "01/03/2001,1", "02/01/2001,2", "01/02/2001,3", "03/01/2001,4"]))


def test_steps_and_chosen_columns(tmp_path):
    path = write(tmp_path / "a.csv", lines("{n};{gx};{gz}", "step;low;high"))
    assert read_series(path).names == ("low", "high")
    series = read_series(path, "high")
    assert (series.names, series.stamps[:2].tolist(), series.values[0, 0]) == (("high",), [0, 1], 1.012)
    assert read_series(write(tmp_path / "b.csv", lines("{gz}"))).values.shape == (120, 1)


def test_a_steadily_rising_first_column_is_taken_for_steps_with_a_note(tmp_path):
    path = write(tmp_path / "a.csv", lines("{ms},{x}", "Jahr,Menge"))
    assert (read_series(path).names, read_series(path, "Jahr").names) == (("Menge",), ("Jahr",))
    assert "took Jahr" in read_series(path).notes[0]


@pytest.mark.parametrize("content", [plain(), lines("{x},{y},{z}"), lines("2025-01-01 10:{clock},{x},{y},{z}")])
def test_a_recording_is_no_series(tmp_path, content):
    assert not is_series(write(tmp_path / "a.csv", content))
