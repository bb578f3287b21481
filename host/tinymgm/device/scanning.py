"""Listening to the broadcasts of paired boards, through this computer's Bluetooth."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tinymgm.device.pairing import PairedBoard, paired_boards
from tinymgm_codegen.errors import InputError, TinymgmError

SCHEME = "ble://"
# An adapter may pass on only one packet from each sender in a scan, which would hide a second gesture. Starting again
# clears that filter, so it is done at least twice in the second for which an event is repeated.
_SCAN_SECONDS = 0.4


class BroadcastEvent(NamedTuple):
    time_s: float  # since listening began
    board: str
    event: str
    confidence: int


def boards_named(port: str) -> dict[str, PairedBoard]:
    """The paired boards that `port` means: all for ble://, or one for ble://ADDRESS."""
    address = port[len(SCHEME) :].upper().replace("-", ":")
    boards = {each: board for each, board in paired_boards().items() if address in ("", each) and board.labels}
    if not boards:
        raise InputError(
            f"this computer has no key of {address or 'a board that broadcasts'}; "
            "plug the board in, and run: tinymgm flash MODEL --broadcast (or, if it broadcasts already: tinymgm pair)"
        )
    return boards


def listen(boards: dict[str, PairedBoard], seconds: float | None, tell: Callable[[BroadcastEvent | str], None]) -> None:
    """Pass each of these boards' events to `tell`, once, or a warning if its label is not known."""
    try:
        import bleak

        from tinymgm.device import advertisements
    except ImportError as error:
        raise TinymgmError(f'{SCHEME} needs the extra ble; in the tinymgm folder, run: pip install ".[ble]"') from error
    started = time.monotonic()
    packets: asyncio.Queue[advertisements.Packet] = asyncio.Queue()  # Only new events enter, so a flood cannot fill it.

    def hear(device: Any, advertisement: Any) -> None:
        data = advertisement.service_data.get(advertisements.BTHOME_SERVICE, b"")
        if packet := advertisements.fresh_packet(boards, device.address, bytes(data)):
            packets.put_nowait(packet)

    def act(packet: advertisements.Packet) -> None:
        board, time_s = advertisements.claim(packet), round(time.monotonic() - started, 3)
        if board and packet.model_hash == board.model_hash and packet.class_index < len(board.labels):
            tell(BroadcastEvent(time_s, packet.address, board.labels[packet.class_index], packet.confidence))
        elif board:
            tell(f"{packet.address} has classes that this computer does not know; plug it in, and run: tinymgm pair")

    async def scan() -> None:
        while time.monotonic() - started < (seconds or math.inf):
            try:
                await (scanner := bleak.BleakScanner(hear)).start()
            except (bleak.exc.BleakError, OSError) as error:
                raise TinymgmError(f"{SCHEME}: cannot listen ({error}); switch this computer's Bluetooth on") from error
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_SCAN_SECONDS):
                        while True:
                            act(await packets.get())
            finally:
                with suppress(bleak.exc.BleakError):  # If Bluetooth has gone, the next start says so.
                    await scanner.stop()

    asyncio.run(scan())
