import subprocess
import sys

import pytest
from click.testing import CliRunner

from tinymgm.cli import main


@pytest.mark.parametrize("command", main.list_commands(None))
def test_each_command_has_an_example(command):
    assert f"tinymgm {command}" in CliRunner().invoke(main, [command, "--help"], prog_name="-").stdout


def test_help_loads_nothing_heavy():
    code = "import sys; from tinymgm.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "tinymgm.cli.commands.train" in loaded
    assert not {"numpy", "pandas", "scipy", "jinja2", "rich", "serial"} & set(loaded)
