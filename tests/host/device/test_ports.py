import errno
import os
from types import SimpleNamespace

import pytest
import serial

from tests.commands import tinymgm
from tests.models import random_model
from tests.wires import Wire, fail
from tinymgm.bridge import find_port, open_link
from tinymgm.device import ports
from tinymgm.device.frames import Decoder, Message, encode
from tinymgm.device.protocol import VERSION, Kind, unpack_status
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model.file import save_model


@pytest.mark.parametrize(
    ("number", "words"), [(errno.EBUSY, "is busy; close"), (errno.EACCES, "dialout"), (errno.ENOENT, "no such port")]
)
@pytest.mark.parametrize("command", [["monitor"], ["record", "wave"], ["teach", "wave"]])
def test_busy_denied_and_absent_ports_each_have_their_remedy(bench, command, number, words):
    bench.plug(Wire()).open = fail(serial.SerialException(number, "could not open port"))
    result = tinymgm(*command, "--port", "wire")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: wire: ")
    assert words in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_real_port_in_use_and_one_that_is_absent(tmp_path):
    ends = os.openpty()
    name = os.ttyname(ends[1])
    with ports.open_port(name), pytest.raises(TinymgmError, match="is busy"), ports.open_port(name):
        pass
    with pytest.raises(TinymgmError, match="no such port"), ports.open_port(str(tmp_path / "absent")):
        pass
    for end in ends:
        os.close(end)


def test_the_one_usb_port_is_the_default(monkeypatch):
    found = [SimpleNamespace(device="ttyS0", vid=None, description="built in")]
    monkeypatch.setattr(ports.list_ports, "comports", lambda: found)
    with pytest.raises(TinymgmError, match="no board is plugged in"):
        find_port()
    found.append(SimpleNamespace(device="COM3", vid=0x0D28, description="micro:bit"))
    assert find_port() == "COM3"
    found.append(SimpleNamespace(device="COM4", vid=0x2341, description="Uno"))
    with pytest.raises(TinymgmError, match=r"COM3 .*COM4 .*--port"):
        find_port()


def test_pyserial_opens_emu_and_each_opening_is_a_fresh_board(tmp_path):
    model = random_model(1)
    save_model(model, tmp_path / "a+b c.mgm")
    url = f"emu://?model={tmp_path / 'a+b c.mgm'}"
    with serial.serial_for_url(url, timeout=1) as first, serial.serial_for_url(url, timeout=1) as second:
        first.write(encode(Message(Kind.HELLO, 1)))
        second.write(encode(Message(Kind.RESET, 1)))
        (greeting,), (refusal,) = (Decoder().decode(port.read_until(b"\0")) for port in (first, second))
    assert unpack_status(greeting.body)[:2] == (VERSION, model.hash)
    assert refusal.kind == Kind.REFUSAL


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("emu://model.mgm", "write it as"),
        ("emu://?speed=0", "from 1 to 100"),
        ("emu://?model=absent.mgm", "absent.mgm"),
        ("nonsense://", "check --port"),
    ],
)
def test_a_bad_url_is_explained(url, words):
    with pytest.raises(TinymgmError, match=words), open_link(url):
        pass


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    (tmp_path / "walk.csv").write_text("mine")
    with pytest.raises(TinymgmError, match="not the store"), open_link(f"emu://?store={tmp_path / 'walk.csv'}"):
        pass
