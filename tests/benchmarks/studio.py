"""How quick the studio is in Chromium, and whether a long live view grows in memory.

    python -m tests.benchmarks.studio [trace] [gallery] [zoom] [memory]

The board is emu://, and the motion is made up. Each time ends with the browser's next frame.
"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from tests.host.studio.driving import chromium, laptop, press, running_studio, see, visit
from tinymgm.demo import gestures
from tinymgm.demo.examples import example_stream
from tinymgm.reading.marks import write_marks
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.recording import Mark

CONNECT = "Connect to micro:bit (COM5)"
SPEED = 20  # An hour of samples takes three minutes.
# Calls `note` on the frame after each change to an element.
WATCH = "new MutationObserver(() => requestAnimationFrame(note)).observe({}, {{ childList: true, subtree: true }})"


def spread(values):
    return f"median {np.median(values):.0f} ms, 95th percentile {np.quantile(values, 0.95):.0f} ms, of {len(values)}"


def cpu_seconds():
    return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))


def trace(page, studio):
    """The sensor's x jumps up once in each period, at times that are known."""
    take, period_s = example_stream("gestures"), 1.02
    count = round(period_s * take.rate_hz)
    steps = np.random.default_rng(0).integers(-9, 9, (count, 3)) + np.outer(np.arange(count) > count / 2, [1000, 0, 0])
    studio.sensor.write_text(plain_csv(replace(take, samples=steps - np.array([0, 0, 1000]))))
    visit(page, studio)
    press(page, CONNECT)
    page.locator(".plot polyline").first.wait_for(state="attached")
    page.evaluate(
        """() => { let was = true; window.jumps = []
        const note = () => {
            const up = document.querySelector('polyline').getAttribute('points').split(' ').at(-1) < 400
            if (up && !was) jumps.push(Date.now() / 1000)
            was = up }
        """
        + WATCH.format("document.querySelector('.plot')")
        + "}"
    )
    page.wait_for_function("jumps.length >= 40", polling=1000)
    first_s = float(studio.sensor.with_name("opened").read_text()) + (count // 2 + 1) / take.rate_hz
    print("The live trace is behind by:", spread(1000 * ((np.array(page.evaluate("jumps")) - first_s) % period_s)))


def gallery(page, studio, repetitions=500):
    rng, labels = np.random.default_rng(0), list(gestures.GESTURES)
    (draft := studio.folder.with_name("draft")).mkdir()
    for number in range(repetitions // 5):
        label = labels[number % len(labels)]
        (draft / f"{label}.{number:03}.csv").write_text(plain_csv(gestures.take(label, 5, rng)))
    visit(page, studio, "train")
    started = time.perf_counter()
    draft.rename(studio.folder)
    see(page, "3 motions")
    print(f"Noticing and reading {repetitions // 5} new files: {time.perf_counter() - started:.1f} s")
    times, before_s = [], cpu_seconds()
    for _ in range(7):
        page.goto(studio.address + "data", wait_until="commit")
        shown = f"document.querySelectorAll('.tile svg').length >= {min(repetitions, 600)}"
        page.wait_for_function(shown)
        times.append(page.evaluate("new Promise(done => requestAnimationFrame(() => done(performance.now())))"))
    print(f"From the click to {page.locator('.tile').count()} pictures:", spread(times))
    print(f"  That takes {1000 * (cpu_seconds() - before_s) / len(times):.0f} ms of CPU, the browser's included")


def zoom(page, studio):
    day = example_stream("gestures")
    day = replace(day, samples=np.resize(day.samples, (round(10 * 3600 * day.rate_hz), 3)))
    (draft := studio.folder.with_name("draft")).mkdir()
    (draft / "day.csv").write_text(plain_csv(day))
    write_marks(draft / "day.marks.csv", [Mark(36 * number, 36 * number + 2, "circle") for number in range(1000)])
    draft.rename(studio.folder)
    visit(page, studio, "marks?file=day.csv")
    see(page, "1000 marks")
    timed = f"""(button) => new Promise((done) => {{
        const started = performance.now(), note = () => done(performance.now() - started)
        {WATCH.format("document.querySelector('.timeline .plot')")}
        button.click() }})"""
    names = ["Zoom in"] * 10 + ["Zoom out"] * 10
    times = [page.get_by_role("button", name=name).evaluate(timed) for name in names * 2]
    print(f"A zoom in ten hours at 50 Hz, with 1,000 marks: {spread(times)}; the slowest {max(times):.0f} ms")


def memory(page, studio):
    visit(page, studio)
    press(page, "Three gestures")
    see(page, "5 examples")
    press(page, "Train", "link")
    see(page, "Gestures:")
    press(page, "Train")
    press(page, "Try it", "link")
    studio.sensor.with_name("speed").write_text(str(SPEED))
    studio.sensor.write_text(plain_csv(example_stream("gestures")))
    press(page, CONNECT)
    see(page, "That was wrong")
    plot = "document.querySelector('.plot')"
    page.evaluate(f"() => {{ window.drawn = 0; const note = () => drawn++; {WATCH.format(plot)} }}")
    browser, rows = page.context.new_cdp_session(page), []
    while not rows or rows[-1]["minutes"] < rows[0]["minutes"] + 60:
        page.wait_for_timeout(600_000 / SPEED)
        browser.send("HeapProfiler.collectGarbage")
        row = {"minutes": round(int(studio.sensor.with_name("played").read_text()) / 60_000)}
        row["studio_mb"] = round(psutil.Process(studio.process.pid).memory_info().rss / 1e6, 1)
        row["page_mb"] = round(browser.send("Runtime.getHeapUsage")["usedSize"] / 1e6, 1)
        rows.append(row | {"nodes": browser.send("Memory.getDOMCounters")["nodes"], "frames": page.evaluate("drawn")})
        print(f"Trying a model, at {SPEED} times real time:", json.dumps(rows[-1]), flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("trace", "gallery", "zoom", "memory"):
        with (
            tempfile.TemporaryDirectory() as place,
            running_studio(Path(place)) as studio,
            chromium() as browser,
            laptop(browser, studio) as page,
        ):
            globals()[name](page, studio)
