import base64
import json
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec.structs import replace

from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.tools import require
from tests.trials import HOSTILE_LABELS, labelled, write_folder
from tinymgm import Classifier
from tinymgm.demo.machine import FAULT, running
from tinymgm.evaluation.estimate import Evaluation
from tinymgm.evaluation.trial import try_model
from tinymgm.reading import Recording
from tinymgm.reports.evaluation import evaluation_page
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.sizes import footprint

pytest.importorskip("matplotlib")


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.figures = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            drawing = base64.b64decode(dict(attributes)["src"].removeprefix("data:image/svg+xml;base64,"))
            self.figures.append(set(ElementTree.fromstring(drawing).itertext()))

    def handle_data(self, data):
        self.texts.append(data)


def page_of(model, recordings):
    return evaluation_page(Evaluation.of(try_model(model, recordings)), model).html()


def noise(model, lengths):
    signal = model.signal
    return [
        Recording(random_samples(n, length, len(signal.channels)), 50.0, signal.unit, signal.channels, label, label)
        for n, (label, length) in enumerate(zip(model.labels, lengths, strict=False))
    ]


@pytest.fixture(scope="module")
def hostile():
    model = replace(random_model(1, len(HOSTILE_LABELS)), labels=HOSTILE_LABELS)
    return model, page_of(model, noise(model, [300] * len(HOSTILE_LABELS)))


def test_labels_stay_text_in_the_page_and_its_figures(hostile):
    page = Parsed(hostile[1])
    assert "script" not in page.tags and len(page.figures) == 3
    for texts in (page.texts, *page.figures):
        assert set(HOSTILE_LABELS[:-1]) <= set(texts)


def test_the_cost_on_each_board(hostile):
    model, html = hostile
    texts, uno = Parsed(html).texts, BOARDS["uno"]
    assert {board.title for board in BOARDS.values()} <= set(texts)
    assert {f"{footprint(model).flash / uno.flash.size:.1%}", f"{footprint(model).ram:,} B"} <= set(texts)


def test_chromium_shows_it(hostile, tmp_path):
    require("chromium")
    (tmp_path / "report.html").write_text(hostile[1], encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path / 'user'}"]
    command = [shutil.which("chromium"), *options, "--dump-dom", (tmp_path / "report.html").as_uri()]
    page = Parsed(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode())
    assert "script" not in page.tags and "<script>" in page.texts and len(page.figures) == 3


@pytest.mark.parametrize(("channels", "window", "lengths"), [(1, None, [1, 2, 40]), (60, 32, [200])])
def test_any_channels_and_lengths(channels, window, lengths):
    model = random_model(2, channels=channels, window=window)
    assert set(model.labels[: len(lengths)]) <= Parsed(page_of(model, noise(model, lengths))).figures[-1]


@pytest.mark.parametrize(
    "settings",
    [{"preset": "tiny", "learnable": True}, {"preset": "paper", "bins": 10}, {"preset": "paper", "match": "nearest"}],
    ids=["learnable", "paper", "nearest"],
)
def test_every_kind_of_model(settings):
    data = labelled(people=1, seconds=3)
    page = Parsed(page_of(Classifier(**settings, task="clips").fit(data).model_, data))
    assert {"circle", "shake", "wave"} <= page.figures[-1]
    assert (BOARDS["uno"].title in page.texts) == ("match" not in settings)


def test_twenty_classes_and_three_hours_stay_under_a_megabyte():
    model = random_model(3, classes=20, window=128)
    assert len(page_of(model, noise(model, [27_000] * 20))) < 2**20


def test_a_machine_s_report_says_in_which_octave_and_on_which_axis_a_fault_is_strange(tmp_path):
    rng, report = np.random.default_rng(0), tmp_path / "report.html"
    data = write_folder(tmp_path / "data", [running(state, 20, rng) for state in (*("washing", "spinning") * 2, FAULT)])
    result = tinymgm("evaluate", data, "--task", "machine", "--ignore", FAULT, "--report", report, "--json")
    figures = json.loads(result.stdout)
    assert figures["task"] == "machine" and figures["accuracy"] > 0.9 and figures["untrained"][FAULT] > 0.9
    said = f"unknown windows of '{FAULT}' are stronger than usual on x, at 12 to 25 Hz"
    assert any(said in text for text in Parsed(report.read_text("utf-8")).texts)
