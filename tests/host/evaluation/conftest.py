import json

import pytest

from tests.commands import tinymgm
from tests.days import takes
from tests.trials import write_folder


@pytest.fixture(scope="session")
def remote(tmp_path_factory):
    """The path of a model of three gestures, beside the folder `data` that trained it; and what train said."""
    folder = tmp_path_factory.mktemp("gestures")
    result = tinymgm("train", write_folder(folder / "data", takes(0, 6)), "-o", folder / "model.mgm", "--json")
    return folder / "model.mgm", json.loads(result.stdout)
