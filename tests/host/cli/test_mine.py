import json
import sys

import numpy as np
import pandas as pd
import pytest

from tests.commands import tinymgm
from tests.motions import motions
from tests.test_docs import ROOT, blocks, commands, run
from tinymgm import load, mine, read

PRICES = "date,<b>$price$\n2001-01-02,1.0001\n2001-01-03,1.0002\n2001-01-08,1.0002\n2001-01-09,1.0001\n"


@pytest.fixture
def prices(tmp_path):
    (tmp_path / "prices.csv").write_text(PRICES)
    return tmp_path / "prices.csv"


@pytest.fixture
def workout(tmp_path):
    """Two motions, A B A, of 20 s each. The clock starts at 500 s, and stops for a minute after A B."""
    first, second = motions(0, people=1, seconds=40)[0][:2]
    table = pd.DataFrame(np.concatenate([first[:1000], second[:1000], first[1000:]]), columns=["x_mg", "y_mg", "z_mg"])
    table.insert(0, "time_s", 500 + table.index / 50 + 60 * (table.index >= 2000))
    table.round(2).to_csv(tmp_path / "=my, workout.csv", index=False)
    return tmp_path / "=my, workout.csv"


def test_a_dated_table_needs_no_flags_and_is_not_rounded(prices):
    assert json.loads(tinymgm("mine", prices, "--json").stdout)["state_counts"] == [0, 1, 0, 0, 0, 1, 0, 0, 0]
    assert "from 2001-01-02 to 2001-01-09" in tinymgm("mine", prices).stdout


def test_named_regimes_train_a_model(workout, tmp_path):
    table = tmp_path / "tables" / "regimes.csv"
    assert tinymgm("mine", workout, "-o", table).exit_code == 0
    header, *rows = table.read_text().splitlines()
    assert header == "recording,start_s,end_s,regime,label"
    assert [row[-3:] for row in rows] == [",1,", ",2,", ",1,"]
    table.write_text("\n".join([header, rows[0], rows[1] + "wave", rows[2] + "walk"]))

    parts = read(table)
    assert [sum(len(part) for part in parts if part.label == name) for name in ("walk", "wave")] == pytest.approx(
        [2000, 1000], abs=25
    )
    assert tinymgm("train", table, "-o", tmp_path / "model.mgm", "--preset", "tiny").exit_code == 0
    first, second = motions(0, people=1, seconds=40)[0][:2]
    assert list(load(tmp_path / "model.mgm").predict([first, second])) == ["walk", "wave"]


def test_only_a_table_without_names_is_replaced(workout, tmp_path):
    table = tmp_path / "regimes.csv"
    for count in (1, 2):
        mine(workout, regimes=count).write_labelling_table(table)
    assert list(pd.read_csv(table)["recording"]) == ["./=my, workout.csv"] * 3
    table.write_text(table.read_text().replace(",2,\n", ",2,wave\n"))
    for option, precious in (("-o", table), ("-o", workout), ("--report", workout)):
        before = precious.read_bytes()
        assert tinymgm("mine", workout, option, precious).exit_code == 1
        assert precious.read_bytes() == before


def test_a_dated_table_has_no_labelling_table(prices, tmp_path):
    assert "needs a sensor's recording" in tinymgm("mine", prices, "-o", tmp_path / "table.csv").stderr


def test_the_report_has_every_part(workout, prices, tmp_path):
    pytest.importorskip("matplotlib")
    result = tinymgm("mine", workout, "--report", tmp_path / "workout.html", "--like", 0, 50)
    assert "Similar:" in result.stdout
    html = (tmp_path / "workout.html").read_text(encoding="utf-8")
    assert all(caption in html for caption in ("colour of its regime", "Recurrence distances", "90% intervals made"))
    assert tinymgm("mine", prices, "--report", tmp_path / "prices.html").exit_code == 0
    assert "main channel &lt;b&gt;$price$" in (tmp_path / "prices.html").read_text(encoding="utf-8")


def test_a_missing_matplotlib_is_told_before_anything_is_read(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "needs matplotlib" in tinymgm("mine", tmp_path / "absent.csv", "--report", tmp_path / "page.html").stderr


def test_the_manual_s_page_runs(workout, prices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, table = ROOT / "docs/mining.md", tmp_path / "regimes.csv"
    workout.rename("workout.csv")
    for arguments in commands(page):
        run(arguments)
        if arguments[0] == "mine" and "-o" in arguments:
            table.write_text(table.read_text().replace(",1,\n", ",1,curl\n").replace(",2,\n", ",2,row\n"))
    model = load("model.mgm").model_
    assert model.labels == ("curl", "row") and model.counter
    names = {}
    exec(blocks(page, "python")[0], names)
    assert names["found"].periods[0].length == pytest.approx(25, abs=0.1)
