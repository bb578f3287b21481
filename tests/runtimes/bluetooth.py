"""A Bluetooth adapter for bleak, on bumble's virtual link. No real adapter, and no system's stack, is used.

python -m tests.runtimes.bluetooth PACKETS ARGUMENTS runs tinymgm with it. PACKETS has a PDU in hex on each line.
"""

import asyncio
import signal
import sys
from pathlib import Path
from unittest import mock

from bleak.backends import BleakBackend
from bleak.backends.scanner import AdvertisementData, BaseBleakScanner
from bleak.uuids import normalize_uuid_16
from bumble.controller import Controller
from bumble.core import AdvertisingData
from bumble.device import AdvertisingType, Device
from bumble.hci import Address
from bumble.host import Host
from bumble.link import LocalLink
from bumble.transport.common import AsyncPipeSink


async def _device(link, address):
    controller = Controller(address, link=link)
    device = Device(address=Address(address), host=Host(controller, AsyncPipeSink(controller)))
    await device.power_on()
    return device


def address_of(pdu):
    return pdu[7:1:-1].hex(":").upper()


def in_the_air(pdus, hides_addresses=False):
    """Patches bleak. Each scan hears the next PDU, and then Ctrl-C is pressed.

    As behind the strictest duplicate filter, a scan hears nothing more. With `hides_addresses` it is like a Mac's.
    """
    pdus = iter(pdus)

    class Scanner(BaseBleakScanner):
        def __init__(self, detection_callback, service_uuids, scanning_mode, **options):
            super().__init__(detection_callback, service_uuids)

        async def start(self):
            if (pdu := next(pdus, None)) is None:
                signal.raise_signal(signal.SIGINT)
                return
            link, heard = LocalLink(), asyncio.Queue()
            sender, listener = await _device(link, address_of(pdu)), await _device(link, "F0:00:00:00:00:01")
            listener.on("advertisement", heard.put_nowait)
            await listener.start_scanning(active=False)
            kind = AdvertisingType.UNDIRECTED
            await sender.start_advertising(
                kind, advertising_data=pdu[8:], advertising_interval_min=20, advertising_interval_max=20
            )
            self.pass_on(await asyncio.wait_for(heard.get(), 30))
            await sender.stop_advertising()

        def pass_on(self, advertisement):
            fields = advertisement.data.get_all(AdvertisingData.SERVICE_DATA_16_BIT_UUID, raw=True)
            services = {normalize_uuid_16(int.from_bytes(field[:2], "little")): field[2:] for field in fields}
            data = AdvertisementData(None, {}, services, [], None, advertisement.rssi, ())
            address = "7C1A-UUID" if hides_addresses else advertisement.address.to_string(False)
            self.call_detection_callbacks(self.create_or_update_device(address, address, None, None, data), data)

        async def stop(self):
            pass

    return mock.patch("bleak.get_platform_scanner_backend_type", lambda: (Scanner, BleakBackend.BLUEZ_DBUS))


if __name__ == "__main__":
    from tinymgm.cli import main

    packets = map(bytes.fromhex, Path(sys.argv[1]).read_text("ascii").split())
    with in_the_air(packets), mock.patch("tinymgm.device.scanning._SCAN_SECONDS", 0.01):
        main(sys.argv[2:])
