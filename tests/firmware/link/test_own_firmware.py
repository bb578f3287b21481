"""The programs of docs/link.md, built from the `c` export and nothing else."""

import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from msgspec.structs import replace

from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.tables import plain, write
from tests.test_docs import ROOT, blocks, commands, run
from tests.tools import require
from tinymgm import bridge
from tinymgm.device.listener import Listener
from tinymgm.device.session import LinkError
from tinymgm.device.teaching import teach
from tinymgm.device.verification import as_on_board
from tinymgm.reference import Stream
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.file import save_model

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there are no pseudo-terminals")

PAGE = ROOT / "docs/link.md"
FIRMWARE, ON_A_COMPUTER, FROM_A_SENSOR = blocks(PAGE, "c")
MODEL = random_model(1, classes=14, learnable=True, views=4)
MODEL = replace(MODEL, decider=replace(MODEL.decider, confidence_step=40))  # so that the sensitivity matters
SAMPLES = random_samples(0, 700)
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Werror", "-Wno-unused-parameter"]

# A port that takes at most ROOM bytes at a time and at times none, and a sensor that gives a sawtooth at 1 kHz.
BOARD = """
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>
static uint32_t millis(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000);
}
static bool uart_has_byte(void) { return poll(&(struct pollfd){0, POLLIN, 0}, 1, 1) > 0; }
static int uart_take_byte(void) { uint8_t byte; return read(0, &byte, 1) == 1 ? byte : -1; }
static int uart_queue(const uint8_t *bytes, int size)
{
    static int calls;
    return ROOM < 63 && ++calls % 3 == 0 ? -1 : (int)write(1, bytes, (size_t)(size < ROOM ? size : ROOM));
}
static bool sensor_read(int16_t *sample)
{
    static int count;
    count++;
    sample[0] = sample[1] = sample[2] = (int16_t)(count % 25 * 80);
    return true;
}
"""


@pytest.fixture(autouse=True)
def exported(tmp_path, monkeypatch):
    require("cc")
    monkeypatch.chdir(tmp_path)
    save_model(MODEL, "model.mgm")
    run(commands(PAGE)[0])


def build(folder, source, *options):
    (folder / "main.c").write_text(source)
    sources = ["main.c", *folder.glob("generated/*.c")]
    subprocess.run(["cc", "-O1", *WARNINGS, *options, "-Igenerated", *sources, "-o", "program"], check=True)


@contextmanager
def on_a_terminal(*arguments):
    import tty

    ours, theirs = os.openpty()
    tty.setraw(theirs)
    with subprocess.Popen(["./program", *arguments], stdin=ours, stdout=ours) as program:
        try:
            yield os.ttyname(theirs)
        finally:
            program.kill()
            os.close(ours)
            os.close(theirs)


def test_a_short_program_verifies_its_own_model_and_one_that_it_loads(tmp_path):
    assert len(ON_A_COMPUTER.splitlines()) < 20
    build(tmp_path, ON_A_COMPUTER)
    other = random_model(2, classes=5, window=None)
    save_model(other, "other.mgm")
    (tmp_path / "other.bin").write_bytes(model_bytes(other))
    write(tmp_path / "walk.csv", plain(SAMPLES // 8 + [0, 0, 1000]))
    for arguments, held, absent in [([], "model.mgm", "other.mgm"), (["other.bin"], "other.mgm", "model.mgm")]:
        with on_a_terminal(*arguments) as port:
            result = tinymgm("verify", held, "walk.csv", "--port", port)
            assert result.exit_code == 0 and "decisions identical" in result.output
            assert "another model" in tinymgm("verify", absent, "walk.csv", "--port", port).output


def test_the_pages_shell_lines_verify_that_program(tmp_path):
    require("socat")
    (tmp_path / "main.c").write_text(ON_A_COMPUTER)
    write(tmp_path / "walk.csv", plain(SAMPLES // 8 + [0, 0, 1000]))
    script = f'tinymgm() {{ "{sys.executable}" -m tinymgm "$@"; }}\n' + blocks(PAGE, "sh")[1]
    assert "decisions identical" in subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout


def test_it_verifies_through_a_port_with_little_room_whatever_the_firmwares_sensitivity(tmp_path):
    build(
        tmp_path,
        BOARD + FIRMWARE.replace("    for (;;)", "    wave_set_sensitivity(&state, 0);\n    for (;;)"),
        "-DROOM=7",
    )
    assert Stream(MODEL, 0).push(SAMPLES) != Stream(MODEL).push(SAMPLES)
    with on_a_terminal() as port:
        assert bridge.verify(MODEL, [SAMPLES], port).passed


def test_it_reports_live_decisions_and_refuses_lessons_without_hooks(tmp_path):
    build(tmp_path, BOARD + FIRMWARE, "-DROOM=63")
    with on_a_terminal() as port, bridge.open_link(port) as link:
        with pytest.raises(LinkError, match="refused"):
            teach(link, MODEL.labels[0], [SAMPLES])
        listener, samples, decisions = Listener(link), [], []  # the stream starts afresh as the host lets go
        while len(decisions) < 3:
            samples += [values for _, values in listener.poll()]
            decisions += [decision for _, decision in listener.decisions]
    assert (
        decisions == [as_on_board(each) for each in Stream(MODEL).push(np.array(samples, np.int16))][: len(decisions)]
    )


def test_counts_at_another_rate_reach_the_model(tmp_path):
    main = """
    int main(void)
    {
        start();
        for (int i = 0; i < 1040; i++) on_reading((const int16_t[]){2048, -1024, 4096});
    }
    """
    show = '#include <stdio.h>\n#define act_on(label) printf("%d %ld\\n", label, (long)wave_score(&state, 0))\n'
    build(tmp_path, show + FROM_A_SENSOR + main)
    expected = Stream(MODEL).push(np.tile(np.array([500, -250, 1000], np.int16), (500, 1)))
    assert subprocess.check_output(["./program"], text=True).splitlines() == [
        f"{d.index} {d.scores[0]}" for d in expected
    ]


@pytest.mark.parametrize(
    "compiler", [["g++", "-xc++"], ["avr-gcc", "-mmcu=atmega328p", "-std=c99"]], ids=lambda c: c[0]
)
def test_the_headers_compile_as_c_plus_plus_and_for_an_avr(tmp_path, compiler):
    require(compiler[0])
    (tmp_path / "both.c").write_text('#include "mgm_link.h"\n#include "mgm_input.h"\n')
    subprocess.run([*compiler, "-fsyntax-only", *WARNINGS[:4], "-Igenerated", "both.c"], check=True)
