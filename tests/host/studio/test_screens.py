"""Every screen, in Chromium, from an installed wheel. All but drawing is done from the keyboard."""

import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import psutil
from playwright.sync_api import expect

from tests.commands import tinymgm
from tests.host.studio.driving import press, see, visit
from tinymgm.demo.examples import example_stream, example_takes
from tinymgm.folder.settings import read_settings
from tinymgm.reading import read
from tinymgm.reading.marks import read_marks
from tinymgm.reading.plain import label_to_name, plain_csv
from tinymgm.signals.recording import Recording
from tinymgm_codegen.model.file import load_model

MARKUP = "<img src=x onerror=alert(1)>{{7*7}}${alert(2)}`\"'"


def write(folder, takes):
    folder.mkdir(exist_ok=True)
    for number, take in enumerate(takes, 1):
        (folder / f"{label_to_name(take.label)}.{number:03}.csv").write_text(plain_csv(take))


def tiles(page, label):
    return page.get_by_role("region", name=label, exact=True).locator(".tile")


def type_in(page, title, words):
    (box := page.get_by_label(title)).fill(words)
    box.press("Enter")


def drop(page, name, text):
    page.get_by_label("Drop the files here").set_input_files({"name": name, "mimeType": "", "buffer": text.encode()})


def train(page, studio):
    visit(page, studio, "train")
    press(page, "Train")
    expect(page.get_by_role("link", name="Try it", exact=True)).to_be_visible()


def test_a_newcomer_without_a_board_trains_tries_corrects_and_downloads(page, studio, accessible):
    visit(page, studio)
    accessible()
    press(page, "Three gestures")
    expect(page.locator(".tile")).to_have_count(15)
    press(page, "Train", "link")
    see(page, "Gestures: circle, punch, twist")
    press(page, "Train")
    see(page, "This holds for the one sitting")
    accessible()
    trained = tinymgm("train", studio.folder, "-o", studio.sensor.with_name("cli.mgm"), "--no-estimate", "--json")
    assert json.loads(trained.stdout)["hash"] == f"{load_model(studio.folder / 'model.mgm').hash:08x}"

    press(page, "Try it", "link")
    press(page, "Use a pretend board")
    press(page, "punch")
    page.wait_for_function("document.querySelector('progress[aria-label=punch]')?.value > 0.5")
    expect(page.locator(".big")).to_have_text("punch")
    page.get_by_role("slider").locator("[tabindex='0']").or_(page.locator("[role=slider][tabindex='0']")).press(
        "ArrowRight"
    )
    see(page, "It answers at 45 or more")
    accessible()
    press(page, "That was wrong")
    see(page, "You said that “punch” was wrong")
    press(page, "twist")
    see(page, "Kept as “twist”")
    assert len(list(studio.folder.glob("reviewed/twist/*.csv"))) == 1
    press(page, "It missed one")
    see(page, "You said that it missed one")
    press(page, "Close")
    press(page, "Disconnect")
    press(page, "Check them")
    see(page, "You said that it missed one")
    accessible()
    press(page, "Not sure: set it aside")
    expect(page.get_by_text("to check")).to_have_count(0)
    see(page, "Train again")

    visit(page, studio, "use")
    see(page, "Its sensitivity is 55")
    accessible()
    press(page, "Check it on a pretend board")
    see(page, "exactly the same answer")
    with page.expect_download() as download:
        press(page, "Plain C")
    assert "model/model.c" in zipfile.ZipFile(download.value.path()).namelist()


def test_recording_survives_a_reload_a_second_tab_and_an_unplugged_board(page, studio, accessible):
    visit(page, studio)
    see(page, "Plug in a board")
    studio.sensor.with_suffix(".new").write_text(plain_csv(example_stream("gestures", "punch")))
    studio.sensor.with_suffix(".new").rename(studio.sensor)
    press(page, "New board? Set it up")
    press(page, "Set it up")
    see(page, "is ready to record")
    expect(page.locator(".plot polyline")).to_have_count(3)
    accessible()
    type_in(page, "Name of the motion", MARKUP)
    see(page, f"Recording “{MARKUP}”")
    see(page, re.compile(r"\d so far"))
    studio.sensor.with_name("frozen").touch()
    page.reload()
    see(page, re.compile(r"\d so far"))
    other = page.context.new_page()
    visit(other, studio, "data")
    see(page, "open in another tab too")
    studio.sensor.unlink()
    see(page, re.compile("The board was unplugged.*saved"))
    expect(tiles(other, MARKUP).first).to_be_visible()
    assert [take.label for take in read(studio.folder)] == [MARKUP]
    press(other, f"Undo: Recorded “{MARKUP}”")
    see(other, "Nothing here yet")


def test_data_is_edited_marked_dropped_in_and_undone(page, studio, accessible):
    circle, punch, twist = example_takes("gestures")
    visit(page, studio, "data")
    see(page, "Nothing here yet")
    write(studio.folder, [circle, replace(punch, samples=np.vstack([punch.samples, circle.samples[:200]])), twist])
    expect(page.locator(".tile.odd")).to_have_count(1)
    accessible()
    press(page, "Example 6, odd")
    see(page, "does not look like the others")
    accessible()
    press(page, "circle")
    expect(tiles(page, "circle")).to_have_count(6)
    tiles(page, "twist").nth(1).press("Enter")
    see(page, "An example of “twist”")
    press(page, "Remove")
    expect(tiles(page, "twist")).to_have_count(4)
    press(page, "Undo: Removed an example of “twist”")
    expect(tiles(page, "twist")).to_have_count(5)
    tiles(page, "circle").first.press("Enter")
    press(page, "It should be ignored")
    expect(tiles(page, "ignored")).to_have_count(1)
    assert read_settings(studio.folder)["ignore"] == ("ignored",)
    press(page, "Rename twist")
    page.get_by_role("textbox").fill(MARKUP)
    press(page, "Rename")
    press(page, f"Ignore {MARKUP}")
    see(page, f"The model will ignore “{MARKUP}”")

    visit(page, studio)
    drop(page, "notes.csv", "no numbers here")
    see(page, "Nothing was added. notes.csv")
    drop(page, "day.csv", "".join(f"{x},{y},{z}\n" for x, y, z in example_stream("gestures").samples))
    page.get_by_label("Samples a second", exact=True).fill("50")
    press(page, "OK")
    see(page, "Which motion is in day.csv?")
    press(page, re.compile("I will mark them"), "link")
    see(page, "0 marks")
    page.wait_for_function("window.did_handshake")
    press(page, "Add a mark")
    page.get_by_label("Starts at").fill("1.5")
    page.get_by_label("Ends at").fill("3")
    type_in(page, "Name of the motion", MARKUP)
    see(page, "1 mark")
    press(page, "Next mark")
    see(page, "20.0 s")
    accessible()

    def drag(from_s, to_s):
        area = page.locator(".timeline .plot").bounding_box()
        page.mouse.move(area["x"] + area["width"] * from_s / 20, area["y"] + 100)
        page.mouse.down()
        page.mouse.move(area["x"] + area["width"] * to_s / 20, area["y"] + 100)
        page.mouse.up()

    drag(10, 12)
    see(page, "2 marks")
    drag(11, 15)
    see(page, "Undo: Changed a mark")
    marks = read_marks(studio.folder / "day.marks.csv")
    assert np.allclose([mark[:2] for mark in marks], [(1.5, 3), (14, 16)], atol=0.05)
    expect(page.locator(".mark")).to_have_text([MARKUP, MARKUP])
    write(studio.folder, example_takes("activities")[:1])
    visit(page, studio, "train")
    press(page, re.compile("^Gestures"))
    page.get_by_role("checkbox", name="PEN").press("Space")
    press(page, "Done")
    see(page, "Chose gestures")
    assert read_settings(studio.folder)["ignore"] == ("ignored", MARKUP, "PEN")
    visit(page, studio, "marks?file=../desk/stderr")
    see(page, "That recording is not here")


def test_training_that_fails_or_is_cancelled_loses_nothing(page, studio, accessible):
    takes = [replace(each, samples=each.samples[:600]) for each in example_takes("activities") if each.label != "ABD"]
    # Two classes hold the same motion, so that any model has mistakes to show.
    twins = [replace(each, samples=each.samples + 1, label="ABD") for each in takes if each.label == "ROW"]
    write(studio.folder, [each for each in takes + twins if each.subject in ("1", "3", "5")])
    train(page, studio)
    see(page, "Activities: ABD, PEN, ROW")
    press(page, re.compile("^(Took|Missed) “"))
    expect(page.get_by_role("dialog").locator("polyline")).to_have_count(3)
    press(page, "Close")
    model = (studio.folder / "model.mgm").read_bytes()

    def paused_trainer():
        """It is paused, so that it cannot finish however slowly the test runs."""
        press(page, "Train again")
        while True:
            for child in psutil.Process(studio.process.pid).children():
                if "--multiprocessing-fork" in child.cmdline():
                    child.suspend()
                    return child
            page.wait_for_timeout(10)

    trainer = paused_trainer()
    page.reload()
    see(page, "it carries on")
    accessible()
    press(page, "Cancel")
    see(page, "Cancelled. Nothing was changed.")
    assert not trainer.is_running()
    paused_trainer().kill()
    see(page, "Training stopped suddenly")
    (studio.folder / "ROW.bad.csv").write_text("no numbers here")
    press(page, "Train again")
    expect(page.locator(".toast")).to_contain_text("ROW.bad.csv")
    press(page, "Remove the file")
    see(page, "Removed ROW.bad.csv")
    assert (studio.folder / "model.mgm").read_bytes() == model


def test_a_machine_is_trained_flashed_and_found_strange(page, studio):
    visit(page, studio)
    press(page, "A washing machine")
    expect(page.locator(".tile")).to_have_count(len(example_takes("machine")))
    train(page, studio)
    usual, faulty = (example_stream("machine", state) for state in ("washing", "unbalanced"))
    samples = np.vstack([usual.samples[:1200], faulty.samples[:1200]])
    studio.sensor.write_text(plain_csv(replace(usual, samples=samples)))
    visit(page, studio, "use")
    press(page, "Flash the model")
    see(page, "now runs your model")
    press(page, "Check its answers")
    see(page, "exactly the same answer")
    press(page, "Fetch its clips")
    see(page, re.compile(r"The board had \d+ new clip"))
    visit(page, studio, "try")
    press(page, "Connect to micro:bit (COM5)")
    expect(page.locator(".big")).to_have_text("washing")
    expect(page.locator(".big")).to_have_text("Something unusual")
    see(page, "than usual on")
    press(page, "Disconnect")
    press(page, "Use a pretend board")
    press(page, "spinning")
    expect(page.locator(".big")).to_have_text("spinning")


def test_clips_of_raw_channels_ask_for_their_task_and_are_tried_without_a_board(page, studio, accessible):
    rng, turns = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 100)[:, None]
    waves = [(label, 500 * np.sin(pace * turns + [0, 1])) for label, pace in (("slow", 1), ("fast", 6))] * 6
    takes = [Recording(wave + rng.normal(0, 5, wave.shape), 50, "raw", ("a", "b"), label) for label, wave in waves]
    write(studio.folder, takes)
    (studio.folder / "tinymgm.toml").write_text('unit = "raw"\n')
    visit(page, studio, "train")
    see(page, "What should the model look for?")
    accessible()
    press(page, re.compile("^Whole clips"))
    see(page, "Whole clips: fast, slow")
    press(page, "Options")
    press(page, "Tiny")
    accessible()
    press(page, "Save")
    see(page, "Changed the options")
    train(page, studio)
    with page.expect_download() as download:
        press(page, "Download the full report")
    assert load_model(studio.folder / "model.mgm").preset == "tiny"
    assert "<h1>Evaluation</h1>" in download.value.path().read_text("utf-8")
    visit(page, studio, "try")
    press(page, "Play my recordings")
    expect(page.locator(".big")).to_have_text("fast")
