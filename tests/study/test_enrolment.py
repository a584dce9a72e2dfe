from collections import Counter
from datetime import timedelta
from threading import Thread

import pytest

from polyarm.design.loading import DesignError
from polyarm.store.base import db, now
from polyarm.study.managing.studies import add_study, close_study, open_study, revise
from polyarm.study.paying.payments import total_owed
from polyarm.study.taking_part import enrolment
from tests.support.people import Person, connect, new_id, page_of
from tests.support.studies import (
    LINK,
    everything_stored,
    exported,
    opened,
    study_file,
)

TWO_CONDITIONS = {"calm": {"task": {"swap_probability": 0}}, "wild": {"task": {"swap_probability": 0.5}}}


def walk_away(person):
    person.run.last_seen_at = now() - timedelta(hours=1)
    db.session.commit()


@pytest.mark.sqlite_suffices
def test_fetching_the_link_stores_nothing(site):
    study = opened()
    before = everything_stored()
    for _ in range(2):
        assert connect(site).get(f"/play/{study.name}?PROLIFIC_PID={new_id()}").status_code == 200
    assert everything_stored() == before


def test_reopening_the_link_in_another_browser_resumes_the_same_trial(site):
    person = Person(site, opened()).go_to("task")
    person.play([1])
    due, person.client = person.due, connect(site)
    person.open_tab()
    assert person.due == due
    assert len(exported(person.study, "participants")) == 1


@pytest.mark.parametrize(
    ("submission", "error"),
    [("", "already_taken"), ("ab" * 12, "taken_part"), ("preview12345", "taken_part")],
)
@pytest.mark.sqlite_suffices
def test_prolific_id_alone_resumes_nothing(site, submission, error):
    first = Person(site, opened()).go_to("finished")
    reply = Person(site, first.study, participant=first.pid, submission=submission).open_tab()
    assert (reply.status_code, reply.json()["error"]) == (403, error)
    assert "DONE1234" not in reply.text


@pytest.mark.parametrize("given", ["", "{{%PROLIFIC_PID%}}", "test"])
@pytest.mark.sqlite_suffices
def test_placeholder_is_never_stored_as_an_id(site, given):
    study = opened()
    assert Person(site, study, participant=given).open_tab().json()["error"] == "ask_id"
    assert exported(study, "participants").empty


def test_typed_id_resumes_by_its_cookie_and_is_not_paid_yet(site):
    person = Person(site, opened(), participant="AB" * 12, study="", submission="").go_to("finished")
    person.arrival["participant"] = ""
    assert person.open_tab().json()["page"] == "finished"
    assert total_owed(person.study, rehearsal=False) == 0


def test_previews_play_again_and_again_and_count_for_nothing(site):
    study, pid = opened(enrolment={"places": 1}), new_id()
    for submission in "preview00001", "preview00002":
        Person(site, study, participant=pid, submission=submission).go_to("finished")
    assert set(exported(study)["excluded"]) == {"preview"}
    assert total_owed(study, rehearsal=False) == 0
    assert Person(site, study).open_tab().is_success


@pytest.mark.sqlite_suffices
def test_draft_lets_in_rehearsals_alone(site):
    study = add_study("draft", study_file(), "ada")
    assert Person(site, study).open_tab().json()["error"] == "closed"
    assert Person(site, study, rehearsal=True).open_tab().is_success
    guesser = Person(site, study)
    guesser.arrival["rehearsal"] = "0" * 32
    assert guesser.open_tab().status_code == 404


@pytest.mark.sqlite_suffices
def test_study_with_placeholders_does_not_open(database):
    study = add_study("draft", study_file(contact="CHANGEME", codes={"declined": "DONE1234"}), "ada")
    with pytest.raises(DesignError, match=r"(?s)contact.*codes\.declined"):
        open_study(study, "ada")


@pytest.mark.sqlite_suffices
def test_closing_lets_those_under_way_finish(site):
    person = Person(site, opened()).go_to("task")
    close_study(person.study, "ada")
    assert Person(site, person.study).open_tab().json()["error"] == "closed"
    person.open_tab()
    assert "DONE1234" in person.go_to("finished").view["html"]


def test_place_is_given_back_by_someone_who_leaves(site):
    study = opened(enrolment={"places": 2})
    Person(site, study).go_to("finished")
    leaver = Person(site, study).go_to("task")
    assert Person(site, study).open_tab().json()["error"] == "full"
    walk_away(leaver)
    assert Person(site, study).open_tab().is_success


def test_opening_the_link_takes_no_place_and_consenting_does(site):
    study = opened(enrolment={"places": 1})
    first, second, *_ = (Person(site, study).go_to("consent") for _ in range(20))
    assert [first.step("consent", agrees=True)["page"] for _ in range(2)] == ["instructions"] * 2
    refusal = second.post("consent", {"agrees": True}).json()
    assert (refusal["error"], second.run.consented_at) == ("full", None)
    assert "All its places are taken" in refusal["html"]


def test_place_lapses_in_five_minutes_if_nothing_is_played_however_often_the_link_is_opened(site):
    study = opened(enrolment={"places": 2})
    idler, player = Person(site, study).go_to("task"), Person(site, study).go_to("task")
    player.play([1])
    for person in idler, player:
        run = person.run
        run.arrived_at = run.consented_at = now() - timedelta(minutes=6)
        db.session.commit()
    idler.open_tab()
    Person(site, study).go_to("task")
    assert Person(site, study).open_tab().json()["error"] == "full"


@pytest.mark.parametrize("stage", ["task", "finished"])
@pytest.mark.sqlite_suffices
def test_coming_back_under_a_new_submission_gives_no_code_and_the_first_link_still_works(site, stage):
    person = Person(site, opened()).go_to(stage)
    person.arrival["submission"] = new_id()
    reply = person.open_tab()
    assert reply.json()["error"] == "taken_part"
    assert "DONE1234" not in reply.text
    person.arrival["submission"] = person.submission
    assert person.open_tab().json()["page"] == stage


@pytest.mark.sqlite_suffices
def test_preview_shows_neither_the_yoked_schedule_nor_the_code(site):
    study = opened(task={"yoked": True})
    preview = Person(site, study, submission="preview00001").go_to("finished")
    Person(site, study).go_to("finished")
    draws = exported(study).filter(like="draw_").to_numpy()
    assert draws[:3].tolist() != draws[3:].tolist()
    assert "DONE1234" not in preview.view["html"]


@pytest.mark.sqlite_suffices
def test_page_for_old_browsers_never_holds_the_code_that_pays(site):
    study = opened(codes={"unsuitable_device": "done1234"})
    assert "done1234" not in connect(site).get(f"/play/{study.name}").text.lower()


def test_conditions_balance_over_finished_and_active_runs_and_ignore_rehearsals(site):
    study = opened(conditions=TWO_CONDITIONS)
    for _ in range(3):
        Person(site, study, rehearsal=True).open_tab()
    people = [Person(site, study).go_to("consent") for _ in range(6)]
    assert Counter(person.run.condition for person in people) == {"calm": 3, "wild": 3}
    for person in people:
        if person.run.condition == "wild":
            walk_away(person)
    assert [Person(site, study).go_to("consent").run.condition for _ in range(3)] == ["wild"] * 3


def test_task_cannot_change_once_a_live_run_has_begun(site):
    study = opened()
    Person(site, study).open_tab()
    with pytest.raises(DesignError, match="cannot change once a live run has begun"):
        revise(study, study_file(task={"trials": 9}), "ada")


def test_run_keeps_the_revision_that_it_saw(site):
    study = opened()
    early = Person(site, study).go_to("task")
    revise(study, study_file(pay={"bonus_step": 0.02}), "ada")
    early.go_to("finished"), Person(site, study).go_to("finished")
    assert exported(study, "participants")[["revision", "bonus"]].to_numpy().tolist() == [
        [1, 0.12],
        [2, 0.24],
    ]


def test_person_has_one_pseudonym_across_linked_studies_and_no_two_share_one(site):
    first = opened()
    ann, ben = (Person(site, first).go_to("consent").pid for _ in range(2))
    second = opened("restless", enrolment={"follows": first.name})
    third = opened(enrolment={"follows": second.name})
    cleo, dev = new_id(), new_id()
    visits = [(second, ben), (second, cleo), (first, dev), (first, cleo), (third, dev), (third, ann)]
    pseudonyms = [
        Person(site, study, participant=pid).go_to("consent").run.pseudonym for study, pid in visits
    ]
    assert pseudonyms == ["p0002", "p0003", "p0004", "p0003", "p0004", "p0001"]


def test_study_cannot_be_linked_to_an_unknown_one_or_once_it_has_runs(site):
    first, second = opened(), opened()
    with pytest.raises(DesignError, match='follows is "nowhere"'):
        revise(second, study_file(enrolment={"follows": "nowhere"}), "ada")
    Person(site, second).open_tab()
    with pytest.raises(DesignError, match="follows cannot change"):
        revise(second, study_file(enrolment={"follows": first.name}), "ada")


@pytest.mark.parametrize("link_has_the_id", [True, False])
@pytest.mark.parametrize("stage", ["task", "finished"])
@pytest.mark.sqlite_suffices
def test_typed_id_gets_the_code_under_one_submission_at_most(site, stage, link_has_the_id):
    person = Person(site, opened(), study="", submission="").go_to(stage)
    person.arrival["participant"] = person.pid if link_has_the_id else ""
    if stage == "task":
        person.arrival["submission"] = new_id()
        person.open_tab()
        assert "DONE1234" in person.go_to("finished").view["html"]
    person.arrival["submission"] = new_id()
    reply = person.open_tab()
    assert reply.json()["error"] == "taken_part" and "DONE1234" not in reply.text


@pytest.mark.sqlite_suffices
def test_place_is_free_after_five_silent_minutes_in_the_game(site):
    leaver = Person(site, study := opened(enrolment={"places": 1})).go_to("task")
    leaver.play([1])
    leaver.run.last_seen_at = now() - timedelta(minutes=6)
    db.session.commit()
    assert Person(site, study).open_tab().is_success


@pytest.mark.sqlite_suffices
def test_only_a_rehearsal_can_choose_its_condition(site):
    study = opened(conditions=TWO_CONDITIONS)
    for rehearsal, conditions in (True, ["wild", "wild"]), (False, ["calm", "wild"]):
        people = [Person(site, study, rehearsal, condition="wild").go_to("consent") for _ in range(2)]
        assert sorted(person.run.condition for person in people) == conditions


def meanwhile(monkeypatch, action):
    """Do something else after the next arrival is matched with its run, and before it takes the run."""
    claim = enrolment._claim

    def claim_late(run, arrival):
        monkeypatch.setattr(enrolment, "_claim", claim)
        (thread := Thread(target=action)).start()
        thread.join(10)
        return claim(run, arrival)

    monkeypatch.setattr(enrolment, "_claim", claim_late)


def test_id_alone_does_not_take_a_run_whose_owner_consents_meanwhile(site, monkeypatch):
    owner = Person(site, study := opened(enrolment=LINK), participant="48213").go_to("consent")
    meanwhile(monkeypatch, lambda: owner.step("consent", agrees=True))
    assert Person(site, study, participant="48213").open_tab().json()["error"] == "already_taken"


def test_reload_while_the_run_is_discarded_is_answered(site, ada, monkeypatch):
    owner = Person(site, study := opened(enrolment=LINK), participant="48213").go_to("task")
    path, token = page_of(study, "runs/1/discard"), ada.token()
    meanwhile(monkeypatch, lambda: ada.client.post(path, data={"csrf_token": token}))
    assert owner.open_tab().status_code < 500
