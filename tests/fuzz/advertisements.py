"""What the host makes of an advertisement: any bytes from a stranger, and any objects from a board with the key."""

from tests.broadcasts import ADDRESS, HASH, KEY, event, objects_for, sealed
from tinymgm.device.advertisements import fresh_packet
from tinymgm.device.pairing import PairedBoard

GENUINE = [event(index, 100 + index)[15:] for index in (0, 6, 20)]


def seeds():
    return [*GENUINE, objects_for(8, 100), b"\x44" + objects_for(0, 100)]


def fuzz(data):
    for sender in (ADDRESS, "hidden"):
        boards = {ADDRESS: PairedBoard(KEY.hex(), HASH, [], 100)}
        assert (fresh_packet(boards, sender, data) is not None) == (data in GENUINE)
        assert fresh_packet(boards, sender, data) is None

    if packet := fresh_packet(boards, ADDRESS, sealed(data[:20], 500)[15:]):
        assert data[4:] == objects_for(packet.class_index, 500, packet.model_hash)[4:]
