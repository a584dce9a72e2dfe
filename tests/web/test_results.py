"""The forms that start jobs, and what the dashboard says of their results. No job runs here."""

import shlex

import pytest

from polyarm.analysis.options import Fitting, Power
from polyarm.cli import main
from polyarm.jobs import queue
from polyarm.jobs.recipes import recipe
from polyarm.store.base import db
from polyarm.store.jobs import Job
from polyarm.study.managing.exclusion import overrule
from polyarm.study.managing.studies import revise
from tests.support.people import Person, page_of, words
from tests.support.studies import opened, study_file

pytestmark = [pytest.mark.sqlite_suffices, pytest.mark.usefixtures("no_processes")]


def as_the_command_reads(job_id, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "export").mkdir()
    for name in "trials.csv", "participants.csv":
        (tmp_path / "export" / name).touch()
    _, name, *arguments = shlex.split(recipe(db.session.get(Job, job_id)).command.splitlines()[0])
    declaration = {"report": Fitting, "power": Power}[name]
    given = main.get_command(None, name).make_context(name, arguments).params
    return dict(
        declaration.of(
            **{key: each for key, each in given.items() if key in declaration.model_fields and each}
        )
    )


def test_menus_give_the_options_of_the_command_and_an_empty_blocks_box_is_all(ada, tmp_path, monkeypatch):
    study = opened(task={"blocks": 4}, analysis={"blocks": "2-4"})
    picked = {
        "models": ["rw", "pg"],
        "models-part": "lapse",
        "fix": ["rw.alpha", ".lapse"],
        "fix-value": ["0,2", "0.1"],
    }
    ada.post(page_of(study, "analysis"), picked | {"blocks": "", "effects": "score_mood", "free": "rw.q0"})
    read = as_the_command_reads(1, tmp_path, monkeypatch)
    assert (read["models"], read["blocks"], read["effects"]) == (
        ["rw", "pg", "rw+lapse", "pg+lapse"],
        "all",
        ["score_mood"],
    )
    assert read["fix"] == {
        "rw.alpha": 0.2,
        "rw+lapse.alpha": 0.2,
        "rw+lapse.lapse": 0.1,
        "pg+lapse.lapse": 0.1,
    }
    assert read["free"] == ["rw.q0", "rw+lapse.q0"]


def test_learner_that_cannot_take_the_only_parts_asked_for_is_refused_and_not_dropped(ada):
    picked = {"models": ["rw", "wsls"], "models-part": "dual", "models-only-extended": "on"}
    assert "+dual needs a delta rule" in ada.post(page_of(opened(), "analysis"), picked).text


def test_plans_menus_give_the_options_of_its_command(ada, tmp_path, monkeypatch):
    picked = {
        "models": "rw",
        "participants": "20, 40",
        "differences": "rw.alpha",
        "differences-value": "0.1",
        "share": "0,8",
    }
    ada.post(
        page_of(opened(), "plan/power"), picked | {"vary": "task.swap_probability", "vary-value": "0, 0.2"}
    )
    read = as_the_command_reads(1, tmp_path, monkeypatch)
    assert (read["participants"], read["differences"], read["share"]) == ([20, 40], {"rw.alpha": 0.1}, 0.8)
    assert read["vary"] == {"task.swap_probability": "0, 0.2"}


@pytest.mark.parametrize(("path", "field"), [("analysis", "models"), ("bots", "model")])
def test_learner_is_never_a_file(ada, tmp_path, path, field):
    (learner := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    page = words(ada.post(page_of(opened(), path), {field: str(learner), "participants": "1"}))
    assert "only on the command line" in page and not (tmp_path / "ran").exists()


def test_only_a_change_of_design_outdates_a_plan_and_an_outdated_report_says_so(site, ada):
    person = Person(site, study := opened()).go_to("finished")
    ada.post(page_of(study, "plan/power"), {"models": "rw"})
    ada.post(page_of(study, "analysis"), {"models": "rw"})
    for job_id in 1, 2:
        queue.end_job(
            job_id, "done", "It wins.\n\nRead 1 participant.", {"report.html": b"<body>Report</body>"}
        )

    def reports():
        return [words(ada.get(f"/admin/jobs/{job_id}/files/report.html")) for job_id in (1, 2)]

    Person(site, study).go_to("instructions")  # someone with no trials changes no result
    assert reports() == ["Back to the dashboard Report"] * 2
    overrule(study, person.run, "excluded", "asleep", "ada")
    assert ["changed since" in each for each in reports()] == [False, True]
    revise(study, study_file(title="Other"), "ada")
    assert "older than the design" in words(ada.get(page_of(study, "plan")))


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_fit_that_gave_nothing_leaves_the_last_result_in_view(ada, ending):
    study = opened()
    files = {"figures/delta-aic.svg": b"<svg/>", "comparison.csv": b"model,n_participants,aic\nrw,3,100\n"}
    for job_id, status in enumerate(["done", "done", ending], 1):
        ada.post(page_of(study, "analysis"), {"models": "rw"})
        queue.end_job(job_id, status, "It ended.", files if status == "done" else None)
    page = ada.get(page_of(study, "analysis")).text
    assert [f"/jobs/{job_id}/files/figures/delta-aic.svg" in page for job_id in (1, 2)] == [False, True]


def test_cancelling_a_plan_stays_among_the_rehearsals_and_deleting_asks(ada):
    page = ada.post(page_of(study := opened(), "plan/power", "rehearsal"), {"models": "rw"})
    assert (cancel := "/admin/jobs/1/cancel?view=rehearsal") in page.text
    assert ada.post(cancel).url.path == page_of(study, "plan", "rehearsal")
    assert "Delete this result?" in words(ada.get("/admin/jobs/1/delete")) and db.session.get(Job, 1)


def test_form_is_kept_when_too_many_jobs_run_and_for_running_a_job_again(ada):
    study = opened()
    ada.client.headers["Referer"] = f"http://lab.test{page_of(study, 'plan?question=power')}"
    pages = [
        ada.post(page_of(study, "plan/power"), {"models": "pg", "participants": f"1{n}"}) for n in range(5)
    ]
    assert f"running already: power under Plan of {study.name}" in words(pages[4])
    assert 'name="participants" value="14"' in pages[4].text and 'value="rw" checked' not in pages[4].text
    assert 'name="participants" value="11"' in ada.get(page_of(study, "plan?question=power&like=2")).text


def test_upload_is_never_served_and_goes_after_a_day(ada, monkeypatch):
    ada.post("/admin/uploads", files={"file": ("report.html", b"<body>Mine")})
    assert ada.get("/admin/jobs/1/files/report.html").status_code == 404
    monkeypatch.setattr("polyarm.jobs.uploads.KEPT_FOR", queue.SILENCE * 0)
    queue.tidy_up()
    assert (db.session.get(Job, 1), db.session.get(Job, 2)) == (None, None)


def test_error_page_leads_onward(ada):
    assert "Go to the dashboard" in words(ada.get("/admin/studies/gone/live/"))


@pytest.mark.parametrize(
    ("picked", "problem"),
    [
        ({"fix": ["rw.alpha"] * 2, "fix-value": ["0.2", "0.7"]}, "rw.alpha is given two values"),
        ({"score": "", "score-value": "stable"}, "stable is given, but nothing is picked"),
        ({"follows": "alpha", "follows-value": ""}, "alpha is picked in a menu"),
        ({"formula": "alpah ~ block"}, "No learner that is ticked has alpah"),
        ({"by": "block", "stated-by": "block_type"}, "keep one of the two"),
    ],
)
def test_summary_says_why_a_form_cannot_run_and_drops_nothing(ada, picked, problem):
    assert problem in ada.post("/admin/summary/report", {"models": "rw"} | picked).text


def test_column_that_is_both_picked_and_typed_is_in_the_formula_once(ada):
    picked = {"models": "rw", "formula": "alpha ~ block", "follows": "alpha", "follows-value": "block"}
    assert "alpha ~ block." in words(ada.post("/admin/summary/report", picked))
