"""Takes the README's picture of the studio: python -m tests.benchmarks.studio_picture"""

import tempfile
from pathlib import Path

from tests.host.studio.driving import chromium, laptop, press, running_studio, see, visit

PICTURE = Path(__file__).parents[2] / "docs/studio.png"

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as place,
        running_studio(Path(place)) as studio,
        chromium() as browser,
        laptop(browser, studio) as page,
    ):
        page.set_viewport_size({"width": 1280, "height": 660})
        visit(page, studio)
        press(page, "Three gestures")
        see(page, "5 examples")
        press(page, "Train", "link")
        see(page, "Gestures:")
        press(page, "Train")
        press(page, "Try it", "link")
        press(page, "Use a pretend board")
        page.wait_for_function("document.querySelectorAll('.list > div:not(.hidden)').length > 6")
        page.screenshot(path=PICTURE)
