"""From a wrist to a pressed key: the v2's firmware in Renode, Home Assistant's parser, and bleak, bumble and Xvfb."""

import json
import shutil
import subprocess
import sys

import numpy as np

from tests.boards import gesture_model
from tests.broadcasts import (
    ADDRESS,
    broadcasting_hex,
    counter_of,
    event,
    home_assistants_events,
    objects_for,
    own_key_file,  # noqa: F401
    pdu_of,
    remember,
)
from tests.runtimes.installed import HERE
from tests.runtimes.renode import renode
from tests.runtimes.screen import screen
from tinymgm.demo import gestures
from tinymgm_codegen.sources import FIRMWARE

ACCESS_ADDRESS = "d6be898e"
SCRIPT = """
mach create
machine LoadPlatformDescription @{folder}/renode.repl
machine LoadPlatformDescriptionFromString "accelerometer: Mocks.DummyI2CSlave @ twi0 0x19"
machine LoadPlatformDescriptionFromString "magnetometer: Mocks.DummyI2CSlave @ twi0 0x1E"
logLevel 3
sysbus LoadHEX @{folder}/board.hex
sysbus WriteDoubleWord 0x100000A4 0x33445566
sysbus WriteDoubleWord 0x100000A8 0x3122
cpu VectorTableOffset 0
cpu SP `sysbus ReadDoubleWord 0`
cpu PC `sysbus ReadDoubleWord 4`
gpio0 OnGPIO 14 true
gpio0 OnGPIO 23 true
gpio0 OnGPIO 25 true
gpio1 OnGPIO 8 true
include @{folder}/wearer.py
emulation SetGlobalAdvanceImmediately true
emulation SetGlobalQuantum "0.001"
emulation RunFor "{seconds}"
python "open('pages.txt', 'w').write(' '.join(map(str, self.Machine.SystemBus.ReadBytes(0x7E000, 8192))))"
quit
"""


def wear(model, motion, folder):
    """Returns the board's key, and the (seconds, channel, PDU) of each frame that it sends."""
    shutil.copy(broadcasting_hex("microbit-v2", model), folder / "board.hex")
    shutil.copy(FIRMWARE / "boards/microbit-v2/renode.repl", folder)
    shutil.copy(HERE / "wearer.py.txt", folder / "wearer.py")
    (folder / "motion.json").write_text(json.dumps(motion.tolist()))
    with renode(SCRIPT.format(folder=folder, seconds=len(motion) / 50 + 1), folder) as process:
        assert process.wait(600) == 0
    pages = bytes(map(int, (folder / "pages.txt").read_text().split()))
    lines = [line.split() for line in (folder / "frames.txt").read_text().splitlines()]
    assert all(frame.startswith(ACCESS_ADDRESS) for _, _, frame in lines)
    frames = [(float(at), int(channel), bytes.fromhex(frame)[4:]) for at, channel, frame in lines]
    return pages[pages.index(b"MGK1") + 4 :][:16], frames


def test_twelve_gestures_give_twelve_events_and_press_twelve_keys(tmp_path):
    model, rng, made = gesture_model(), np.random.default_rng(1), ["punch", "punch", "circle"] * 4
    parts = [part for label in made for part in (gestures.gesture(label, rng), gestures.pause(1.2))]
    key, frames = wear(model, gestures.as_recorded([gestures.pause(1), *parts], None, rng).samples, tmp_path)
    assert len(frames) == 12 * 50 * 3 and {channel for _, channel, _ in frames} == {37, 38, 39}
    classes = home_assistants_events([(at, pdu) for at, _, pdu in frames], key)
    assert [model.labels[index] for index in classes] == made

    # Each event is heard twice. Every one of the others would pass but for its one fault.
    genuine = list(dict.fromkeys(pdu for _, _, pdu in frames))
    later = counter_of(genuine[-1]) + 1
    good = event(0, later, key, model_hash=model.hash)
    altered = good[:21] + bytes([good[21] ^ 3]) + good[22:]
    unencrypted = pdu_of(b"\x44" + objects_for(0, later, model.hash))
    foreign = [event(0, later, bytes(16), model_hash=model.hash), event(0, later, key, "C1:00:00:00:00:09", model.hash)]
    remember(model.labels, key, ADDRESS, model.hash)
    with screen(tmp_path) as (environment, pressed):
        for air in ([pdu for pdu in genuine for _ in range(2)], [*genuine[-2:], altered, unencrypted, *foreign]):
            (tmp_path / "air").write_text("\n".join(pdu.hex() for pdu in air))
            command = [
                sys.executable,
                "-m",
                "tests.runtimes.bluetooth",
                tmp_path / "air",
                "monitor",
                "--port",
                "ble://",
            ]
            command += ["--key", "punch", "right", "--key", "circle", "left"]
            subprocess.run(command, env=environment, cwd=HERE.parents[1], check=True, timeout=120)
        assert pressed() == [{"punch": "Right", "circle": "Left"}[label] for label in made]
