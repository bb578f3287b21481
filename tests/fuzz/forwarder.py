"""The reader of a data forwarder's lines."""

import math
from types import SimpleNamespace

from tinymgm.device.forwarder import Forwarder, first_sample


def seeds():
    return [b"boot\n1,2,3\r\n4\t5\t6\n-7.5 8e1 9\n1,,3\n1,2,34,5,6\nERR no sensor\n"]


def fuzz(data):
    if start := first_sample(data):
        samples = Forwarder(SimpleNamespace(name="port", overheard=data), *start, None).poll()
        places = [place for place, _ in samples]
        assert places == sorted(set(places))
        assert all(len(values) == start[1] and all(map(math.isfinite, values)) for _, values in samples)
