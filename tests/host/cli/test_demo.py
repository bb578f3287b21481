import json
import shlex

from click.testing import CliRunner

from tinymgm.cli import main
from tinymgm.demo.run import free_folder


def test_the_demo_verifies_and_its_first_hints_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["demo"])
    assert result.exit_code == 0, result.output
    assert "980 of 980 decisions identical" in result.stdout
    assert float(result.stdout.split("Accuracy")[1].split("%")[0]) > 78
    assert (tmp_path / "tinymgm-demo/c/model.h").is_file()
    assert free_folder(tmp_path / "tinymgm-demo").name == "tinymgm-demo-2"
    assert "is in use" in CliRunner().invoke(main, ["demo", "-o", "tinymgm-demo"]).stderr

    monkeypatch.chdir(tmp_path / "tinymgm-demo")
    hints = [shlex.split(line)[1:] for line in result.stdout.splitlines() if line.startswith("  tinymgm ")]
    predicted, evaluated = (json.loads(CliRunner().invoke(main, [*hint, "--json"]).stdout) for hint in hints[:2])
    assert "ABD" in str(predicted)
    assert evaluated["accuracy"] > 0.78
