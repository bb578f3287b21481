import errno
import os

import pytest

from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.files import write_files


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_on_the_last_file_leaves_all_the_earlier_ones(tmp_path, monkeypatch, fault):
    paths = [tmp_path / "model.h", tmp_path / "model.c"]
    write_files(dict.fromkeys(paths, "old"))
    outcomes = [None, fault]

    def fsync(descriptor):
        assert [path.read_text() for path in paths] == ["old", "old"]  # as a kill at this moment would leave them
        if outcome := outcomes.pop(0):
            raise outcome

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises((TinymgmError, KeyboardInterrupt)):
        write_files(dict.fromkeys(paths, "new"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"model.h": "old", "model.c": "old"}


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(TinymgmError, match="cannot write"):
        write_files({tmp_path / "taken" / "model.h": ""})
    assert (tmp_path / "taken").read_text() == "mine"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permission bits, and restricts links")
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    target, link = tmp_path / "model.mgm", tmp_path / "latest.mgm"
    target.touch(0o600)
    link.symlink_to(target)
    write_files({link: "new"})
    assert (target.read_text(), target.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)
