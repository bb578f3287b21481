"""What becomes of a broadcasting board's key when flashing fails."""

import pytest

from tests.broadcasts import ADDRESS, own_key_file  # noqa: F401
from tests.commands import tinymgm
from tests.firmware.boards.test_broadcast import desk, key_of, shake_model  # noqa: F401
from tests.wires import Wire
from tinymgm.device import flashing, pairing
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model.file import save_model


@pytest.mark.parametrize("erased", [True, False])
def test_the_key_waits_if_the_board_was_erased_and_only_then(desk, bench, monkeypatch, erased):  # noqa: F811
    def upload(*_):
        if erased:
            bench.plug(Wire())
        raise TinymgmError("the board refused the firmware")

    desk.board.run(1)
    key = key_of(desk.board)
    save_model(shake_model(), "model.mgm")
    with monkeypatch.context() as patch:
        patch.setattr(flashing, "build_firmware", lambda *_: None)
        patch.setattr(flashing, "upload", upload)
        assert "refused the firmware" in tinymgm("flash", "model.mgm", "--broadcast").stderr
    kept = pairing.paired_boards()[ADDRESS]
    assert (kept.key, kept.resume is not None, bool(kept.labels)) == (key.hex(), erased, not erased)
    if erased:
        assert "its old key" in desk.flash(shake_model(), "--broadcast") and key_of(desk.board) == key
