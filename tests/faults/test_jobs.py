import os
import signal
import subprocess
import sys
from datetime import timedelta

import psutil
import pytest

from polyarm.jobs import results
from polyarm.jobs.recipes import recipe
from polyarm.store.base import db, now
from polyarm.store.jobs import Job
from tests.support.people import Experimenter, Person, page_of, words
from tests.support.programs import eventually
from tests.support.studies import opened


def ended(job_id=1):
    def job():
        db.session.rollback()
        found = db.session.get(Job, job_id)
        return found if found.state != "running" else None

    return eventually(job, patience_s=240)


def start_long_job(server):
    """Gives its supervisor and its worker."""
    study, ada = opened(task={"trials": 2000}), Experimenter(server.address).join()
    ada.post(page_of(study, "plan/recovery"), {"models": ["pg", "rw"], "participants": "1000"})

    def processes():
        for worker in psutil.Process(server.process.pid).children(recursive=True):
            if worker.nice() == 19 > worker.parent().nice():
                return worker.parent(), worker
        return None

    return study, ada, *eventually(processes)


def has_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_killed_analysis_is_reported_as_failed(server):
    study, ada, _, worker = start_long_job(server)
    os.kill(worker.pid, signal.SIGKILL)
    assert ended().state == "failed"
    assert "stopped from outside" in words(ada.get(page_of(study, "plan")))


@pytest.mark.slow
def test_job_cut_off_by_a_restart_stops_and_can_be_started_again(server):
    study, ada, supervisor, worker = start_long_job(server)
    server.kill()
    eventually(lambda: has_gone(supervisor) and has_gone(worker))
    db.session.get(Job, 1).heartbeat_at = now() - timedelta(minutes=1)
    db.session.commit()
    server.start()
    assert "cut off" in words(ada.get(page_of(study, "plan")))
    ada.post(page_of(study, "analysis"), {"models": "rw"})
    assert "Nobody has played a trial yet" in ended(2).message


def test_cancelling_ends_the_process(server):
    _, ada, _, worker = start_long_job(server)
    assert "Cancelled" in words(ada.post("/admin/jobs/1/cancel"))
    eventually(lambda: has_gone(worker))


@pytest.mark.parametrize("config", ["sqlite"], indirect=True)
@pytest.mark.slow
def test_dashboard_rehearses_fits_and_plans_in_the_background(server, tmp_path):
    study, ada = opened(analysis={"min_clicks_per_trial": 0}), Experimenter(server.address).join()
    analysis = page_of(study, "analysis", "rehearsal")
    ada.post(page_of(study, "analysis"), {"models": "rw"})
    assert "Nobody has played a trial yet" in ended(1).message
    ada.post(page_of(study, "bots"), {"participants": "3"})
    assert "3 bots played 9 trials" in ended(2).message
    ada.post(analysis, {"models": "rw", "latents": "on", "pool": "on", "examples": "p0002:1"})
    assert [len(results.table_rows(ended(3), name)) for name in ("fits.csv", "latents.csv")] == [3, 9]
    server.run("export", study.name, "--rehearsal", "--out", tmp_path / "export")
    assert "older than the data" not in words(ada.get(analysis))
    Person(server.address, study, rehearsal=True).go_to("finished")
    assert "older than the data" in words(ada.get(analysis))

    # The bots' choices are left to chance, and only no difference keeps every pilot within the bounds.
    apart = {"differences": "rw.alpha", "differences-value": "0"}
    varied = {"vary": "task.reward_sd", "vary-value": "5, 15", "population": "20", "pilot": "3"}
    ada.post(
        page_of(study, "plan/power"), {"models": "rw", "participants": "10", "trials": "3"} | varied | apart
    )
    assert "Of 2 designs" in ended(4).message
    assert b"fitted population of a pilot of 3" in results.file_content(ended(4), "report.html")

    # What a result's card says would make it again does so.
    again = f"{recipe(ended(3)).python}\nprint(result.tables['fits'].nll[0], len(result.tables['latents']))"
    printed = subprocess.run([sys.executable, "-c", again], cwd=tmp_path, capture_output=True, text=True)
    first = float(results.table_rows(ended(3), "fits.csv")[0]["nll"])
    assert list(map(float, printed.stdout.split())) == [pytest.approx(first), 9], printed.stderr
