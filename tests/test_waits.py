"""What people see while they wait, and the waits that they are spared."""

import io
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

import polyarm
from polyarm import progress
from polyarm.config import Config
from polyarm.store.backup import back_up
from polyarm.store.base import db
from polyarm.study.export import export_files
from polyarm.tasks.task import Task
from tests.support.people import Person, page_of
from tests.support.programs import eventually
from tests.support.server import Server
from tests.support.studies import opened


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_terminal_is_shown_a_bar_that_is_wiped_at_the_end(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with progress.progress_bar("Fitting") as tell:
        tell(1, 4)
        eventually(lambda: "Fitting:  25%" in screen.getvalue())
    assert screen.getvalue().split("\r")[-2].isspace()


def test_log_file_is_shown_no_bar(monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    monkeypatch.setattr(progress, "SHOWN_AFTER_S", 0)
    with progress.progress_bar("Fitting") as tell:
        tell(1, 4)
    assert log.getvalue() == ""


def test_export_and_backup_tell_how_far_they_have_come(site, tmp_path):
    study, of_export, of_backup = opened(), [], []
    for _ in range(4):
        Person(site, study).go_to("finished")
    files = export_files(study, False, progress=lambda done, total: of_export.append(done / total))
    for content in files.values():
        b"".join(content)
    back_up(db.engine, tmp_path / "backup", lambda done, total: of_backup.append(done / total))
    for shares in of_export, of_backup:
        assert shares == sorted(shares) and shares[0] < 0.2 and 0.9 < shares[-1] <= 1


def test_dashboard_deals_a_designs_trials_at_most_once_and_not_for_the_live_overview(site, ada, monkeypatch):
    def counted(task, *arguments, deal=Task.deal):
        dealt.append(task)
        return deal(task, *arguments)

    study, dealt = opened(), []
    monkeypatch.setattr(Task, "deal", counted)
    monkeypatch.setattr("polyarm.study.managing.revisions._kept", {})
    ada.get(page_of(study)).raise_for_status()
    assert len(dealt) == 0
    for page in page_of(study, "analysis"), page_of(study, mode="rehearsal"), page_of(study, "analysis"):
        ada.get(page).raise_for_status()
    assert len(dealt) == 1


def test_ctrl_c_ends_the_server_and_its_compiling_without_a_traceback(tmp_path):
    with Server(Config(tmp_path / "data"), "--workers", "1", "--first-study", "combinatorial") as server:
        children = psutil.Process(server.process.pid).children()
        os.killpg(server.process.pid, signal.SIGINT)
        assert (len(children), server.process.wait(20)) == (2, 0)
        eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in children))
    assert server.log.read_text().strip().endswith("Press Ctrl+C to stop.")


@pytest.mark.slow
def test_first_report_of_the_first_study_needs_only_what_the_server_has_compiled(tmp_path):
    def compiled_code(line):
        command, variables = [sys.executable, "-m", *line.split()], os.environ | {"NUMBA_DEBUG_CACHE": "1"}
        said = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
        return set(re.findall(r"data (?:loaded from|saved to) '(.+?)'", said))

    polyarm.simulate("combinatorial", "rw", participants=5).to_csv(tmp_path / "trials.csv", index=False)
    prepared = compiled_code("polyarm.jobs.compiling combinatorial")
    needed = compiled_code("polyarm report trials.csv --study combinatorial --pool --out report")
    assert needed and needed <= prepared
