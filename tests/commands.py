"""The command line, run in this process."""

from click.testing import CliRunner

from tinymgm.cli import main


def tinymgm(*arguments):
    """A traceback is raised, since users must never see one."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
