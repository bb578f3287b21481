import pytest

from tests.wires import Bench


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)
