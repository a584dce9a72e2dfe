"""What can and cannot be mended in a study that is under way."""

import gc
import json
import weakref

import pytest

from polyarm.design.loading import DesignError, parse_design
from polyarm.design.presets import preset_names
from polyarm.store.base import db
from polyarm.study.export import export_files
from polyarm.study.managing.continuity import has_runs, outdates_rehearsals
from polyarm.study.managing.erasure import delete_study
from polyarm.study.managing.revisions import current_design
from polyarm.study.managing.studies import add_study, close_study, open_study, revise
from tests.support.people import Person, new_id, page_of
from tests.support.pictures import picture
from tests.support.studies import QUESTIONS, add_files, exported, opened, study_file

pytestmark = pytest.mark.sqlite_suffices

WORRY = {"name": "worry", "options": ["No", "A bit", "Yes"], "items": ["I fret", "I am calm"]}


def answered(site, study):
    Person(site, study).go_to("questions").step("questions", entered={"worry_1": "1", "worry_2": "3"})


@pytest.mark.parametrize("preset", preset_names())
def test_pay_can_be_mended_under_a_live_run_of_any_preset(site, preset):
    Person(site, study := opened(preset)).open_tab()
    revise(study, study_file(preset, pay={"base": 9}), "ada")
    assert current_design(study).pay.base == 9


def test_mended_key_scores_everyone_and_the_codebook_keeps_each_wording(site):
    answered(site, study := opened(questionnaires=[WORRY]))
    mended = WORRY | {"reversed": [2], "items": ["I worry", "I am calm"]}
    revise(study, study_file(questionnaires=[mended]), "ada")
    answered(site, study)
    assert exported(study, "participants")["score_worry"].tolist() == [2, 2]
    package = json.loads(b"".join(export_files(study, False)["datapackage.json"]))
    assert "I worry (1 = No, 2 = A bit, 3 = Yes) In revision 1: I fret (1" in str(package)


@pytest.mark.parametrize(
    "change",
    [
        {"items": ["I brood", *WORRY["items"]]},
        {"items": WORRY["items"][::-1]},
        {"options": ["Yes", "A bit", "No"]},
    ],
)
def test_questionnaire_keeps_its_shape_under_live_runs_even_after_a_pause(site, change):
    answered(site, study := opened(questionnaires=[WORRY]))
    revise(study, study_file(), "ada")
    with pytest.raises(DesignError, match="give the changed questionnaire a new name"):
        revise(study, study_file(questionnaires=[WORRY | change]), "ada")


def test_mended_attention_check_holds_for_all_who_saw_the_same_question(site):
    def with_check(**changes):
        rules = {"max_failed_attention_checks": 0, "min_clicks_per_trial": 0}
        return {"questions": [QUESTIONS[0] | changes], "analysis": rules}

    study = opened(**with_check(expected=2))
    early, playing = (Person(site, study).go_to("questions") for _ in range(2))
    early.step("questions", entered={"attention": "1"})
    assert exported(study, "participants")["excluded"][0] == "inattentive"
    revise(study, study_file(**with_check(expected=1)), "ada")
    playing.step("questions", entered={"attention": "1"})
    assert exported(study, "participants")["excluded"].isna().all()


def test_attention_check_that_is_reworded_does_not_fail_those_who_obeyed_the_old_one(site):
    study = opened(questions=QUESTIONS[:1])
    Person(site, study).go_to("questions").step("questions", entered={"attention": "1"})
    revise(study, study_file(questions=[QUESTIONS[0] | {"text": "Answer Agree.", "expected": 2}]), "ada")
    assert exported(study, "participants")["failed_attention_checks"].tolist() == [0]


def test_question_that_was_free_text_only_in_a_draft_is_published(site):
    study = opened(questions=[{"name": "age", "kind": "text", "text": "Age?"}])
    revise(study, study_file(questions=[{"name": "age", "kind": "number", "text": "Age?"}]), "ada")
    Person(site, study).go_to("questions").step("questions", entered={"age": "33"})
    assert exported(study, "participants", for_publication=True)["answer_age"].tolist() == [33]


def test_picture_of_the_task_is_replaced_only_until_a_live_run(site):
    files = {"fox.png": picture("orange"), "owl.png": picture("grey")}
    study = opened("reversal", files, task={"pictures": [{"file": name, "alt": name} for name in files]})
    add_files(study, {"owl.png": picture("brown")})
    Person(site, study).open_tab()
    add_files(study, {"owl.png": picture("brown")})
    with pytest.raises(DesignError, match=r"owl\.png, which cannot be replaced"):
        add_files(study, {"owl.png": picture("blue")})


def test_rehearsals_are_deleted_only_for_a_design_that_is_then_saved(site, ada):
    Person(site, study := opened(), rehearsal=True).open_tab()
    for trials, remain in (0, True), (9, False):
        form = {"source": study_file(task={"trials": trials}), "clear-rehearsals": "1"}
        ada.post(page_of(study, "design/source"), form)
        db.session.rollback()
        assert has_runs(study, rehearsal=True) == remain
    assert current_design(study).task.trials == 9


def test_series_keeps_its_pseudonyms_when_its_first_study_is_deleted_and_made_again(site):
    name = (first := opened()).name
    second = opened(enrolment={"follows": name})
    close_study(first, "ada")
    delete_study(first, "ada")
    copy = opened(enrolment={"follows": name})
    open_study(again := add_study(name, study_file(), "ada"), "ada")
    ann, ben = new_id(), new_id()
    visits = [(again, ann), (again, ben), (second, ben), (second, ann), (copy, ben)]
    numbers = [Person(site, study, participant=pid).go_to("consent").run.number for study, pid in visits]
    assert numbers == [1, 2, 2, 1, 2]


def test_only_the_last_of_a_series_can_leave_it(site):
    Person(site, first := opened()).open_tab()
    second = opened(enrolment={"follows": first.name})
    third = opened(enrolment={"follows": second.name})
    Person(site, first).open_tab()
    with pytest.raises(DesignError, match="while another study follows this one"):
        revise(second, study_file(), "ada")
    revise(third, study_file(), "ada")
    assert third.series_id != first.series_id


def test_revisions_share_a_schedule_and_one_that_is_replaced_is_let_go(database):
    def schedule(reward):
        return {"schedule.csv": f"trial,draw_1,draw_2\n1,{reward},2\n".encode()}

    study = opened("scheduled", schedule(7101))
    first = weakref.ref(current_design(study).task._file)
    revise(study, study_file("scheduled", title="Other"), "ada")
    assert current_design(study).task._file is first()
    add_files(study, schedule(7102))
    current_design(study)
    gc.collect()
    assert first() is None


def test_pay_can_be_mended_in_a_stored_study_whose_task_would_no_longer_be_saved(site, monkeypatch):
    files = {"schedule.csv": b"trial,mean_1,mean_2\n1,0.8,0.2\n"}
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("polyarm.tasks.bandit.layout.misreadings", lambda *_: ())
        Person(site, study := opened("scheduled", files)).open_tab()
    revise(study, study_file("scheduled", pay={"base": 9}), "ada")
    assert current_design(study).pay.base == 9


@pytest.mark.sqlite_suffices
def test_clearing_the_rehearsals_is_no_cure_once_a_live_run_has_begun(site):
    study, changed = opened(), parse_design(study_file(task={"trials": 9}))
    Person(site, study, rehearsal=True).go_to("task")
    assert outdates_rehearsals(study, changed, None)
    Person(site, study).go_to("task")
    assert not outdates_rehearsals(study, changed, None)
