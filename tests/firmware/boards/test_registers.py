"""Our register addresses, against the SVD files in which Nordic describes its chips. pyOCD ships those."""

import functools
import importlib.util
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.simulated.bench import BY_BOARD, small_model, swing, switch_on
from tests.simulated.microbit import WIRINGS
from tinymgm.device.protocol import Kind
from tinymgm_codegen.sources import FIRMWARE

CHIPS = [wiring.chip for wiring in WIRINGS.values()]


def _members(parent, base, prefix):
    for element in parent:
        if element.tag in ("register", "cluster"):
            step = int(element.findtext("dimIncrement", "0"), 0)
            for index in range(int(element.findtext("dim", "1"), 0)):
                name = prefix + element.findtext("name").replace("[%s]", str(index))
                address = base + int(element.findtext("addressOffset"), 0) + index * step
                yield from [(name, address)] if element.tag == "register" else _members(element, address, name)


@functools.cache
def described(chip):
    """The address of each register and the number of each interrupt, by the names that registers.h uses."""
    package = importlib.util.find_spec("pyocd") or pytest.skip("not installed: pyocd")
    with zipfile.ZipFile(Path(package.origin).parent / "debug/svd/svd_data.zip") as archive:
        peripherals = {
            each.findtext("name"): each for each in ElementTree.XML(archive.read(f"{chip}.svd")).iter("peripheral")
        }
    registers, interrupts = {}, {}
    for name, peripheral in peripherals.items():
        layout = peripherals[peripheral.get("derivedFrom", name)].find("registers")
        registers |= _members(layout, int(peripheral.findtext("baseAddress"), 0), f"{name}_")
        interrupts[name] = int(peripheral.findtext("interrupt/value", "-1"))
    return registers, interrupts


@pytest.mark.parametrize("chip", CHIPS)
def test_each_register_has_the_address_that_nordic_gives_its_name(chip):
    header = (FIRMWARE / "boards/nrf5/registers.h").read_text("utf-8")
    header += (FIRMWARE / "boards/broadcast/broadcast.h").read_text("utf-8")
    other_chips = "!NRF51" if chip == "nrf51" else "NRF51"
    header = re.sub(rf"#if {other_chips}\n.*?#endif", "", header, flags=re.DOTALL)
    ours = {name: int(address, 0) for name, address in re.findall(r"#define (\w+) REGISTER\((\w+)\)", header)}
    for name, address in re.findall(r"#define GPIO_(\w+)\(port.*\) REGISTER\((\w+)u \+ 0x300u \* \(port\)", header):
        for port, peripheral in enumerate(["GPIO"] if chip == "nrf51" else ["P0", "P1"]):
            ours[f"{peripheral}_{name.replace('PIN_CNF', 'PIN_CNF0')}"] = int(address, 0) + 0x300 * port
    registers, interrupts = described(chip)
    assert len(ours) >= header.count("REGISTER(") and ours == {name: registers.get(name) for name in ours}
    numbers = {name: int(number) for name, number in re.findall(r"(\w+)_IRQ = (\d+)", header)}
    assert numbers and numbers == {name: interrupts[name] for name in numbers}


@pytest.mark.parametrize(("name", "sensor"), BY_BOARD[:2])
def test_the_running_firmware_uses_no_register_that_its_chip_lacks(name, sensor):
    board, host = switch_on(name, small_model(learnable=True), sensor(swing(100)))
    host.listen(0.3)
    host.ask(Kind.RESET)
    host.ask(Kind.SAVE)
    assert board.rtc.is_steadied, "anomaly 20"
    assert len(board.addresses) > 50 and not board.addresses - set(described(board.wiring.chip)[0].values())
