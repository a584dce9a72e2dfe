import pandas as pd
import pytest
from click.testing import CliRunner

from polyarm.cli import main
from polyarm.config import Config
from tests.support.server import Server


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def run(*arguments):
        done = CliRunner(env=server.environment).invoke(main, [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    with Server(Config(tmp_path_factory.mktemp("presets") / "data"), "--workers", "1") as server:
        yield run


@pytest.mark.parametrize(
    ("preset", "lengths"),
    [("reversal", [290]), ("pairs", range(150, 451, 60)), ("scheduled", [600]), ("volatility", [180])],
)
@pytest.mark.slow
def test_preset_goes_from_its_template_through_bots_to_a_report_with_no_options(
    run, tmp_path, preset, lengths
):
    run("study", "template", preset, "--out", tmp_path)
    run("study", "add", tmp_path / "study.toml", "--name", preset)
    run("bots", run("study", "link", preset, "--rehearsal").strip(), "--participants", 3)
    run("export", preset, "--rehearsal", "--out", tmp_path / "export")
    run("report", tmp_path / "export/trials.csv", "--out", tmp_path / "report")
    played = pd.read_csv(tmp_path / "export/trials.csv").groupby("participant").size()
    assert played.isin(lengths).tolist() == [True] * 3
    report = (tmp_path / "report/report.html").read_text()
    assert "3 of 3 participants kept" in report
    assert "Each arm was a picture" in report
