import html
import io
import re
from datetime import timedelta
from itertools import permutations
from zipfile import ZipFile

import frictionless
import pandas as pd
import pytest
from click.testing import CliRunner

import polyarm
from polyarm.cli import main
from polyarm.design.formats import upgraded
from polyarm.importing.covariates import read_covariates
from polyarm.store.base import db, now
from polyarm.study.managing.revisions import current_design
from polyarm.study.managing.sessions import add_session
from polyarm.study.managing.studies import open_study
from polyarm.study.paying.restored import add_finisher, end_restore
from tests.support.forms import Page
from tests.support.people import Person, new_id, page_of, words
from tests.support.studies import (
    LINK,
    QUESTIONS,
    everything_stored,
    exported,
    opened,
    pay_and_delete,
)

MOOD = {
    "name": "mood",
    "place": "before",
    "items": ["Sleep", "I am calm", "I worry"],
    "options": ["No", "Yes"],
    "own_options": [{"item": 1, "options": ["As usual", "Less", "Much less", "Hardly"]}],
    "reversed": [1, 2],
    "lowest_score": 0,
    "subscales": [{"name": "body", "items": [1]}, {"name": "mind", "items": [2, 3]}],
}


@pytest.mark.parametrize(("later", "orders"), [("same", ["aa", "bb"]), ("crossover", ["ab", "ba"])])
def test_person_keeps_their_condition_or_crosses_over_in_counterbalanced_order(site, ada, later, orders):
    first = opened(conditions={"a": {}, "b": {}})
    open_study(second := add_session(first, "again", later, "ada"), "ada")
    people = [Person(site, first).go_to("instructions") for _ in range(6)]
    had = [
        each.run.condition + Person(site, second, participant=each.pid).go_to("task").run.condition
        for each in people
    ]
    assert sorted(had) == sorted(orders * 3)
    assert not {*dict(current_design(first).codes).values()} & {*dict(current_design(second).codes).values()}
    assert words(ada.get(page_of(first, "sessions"))).count("playing") == 12


def test_session_of_an_earlier_release_still_deals_afresh():
    assert upgraded({"enrolment": {"follows": "first"}}, 2)["enrolment"]["later_condition"] == "afresh"


def test_clinical_questionnaire_comes_before_the_task_and_is_reused_and_answers_are_found(site, ada):
    study = opened(questionnaires=[MOOD], questions=QUESTIONS[3:])
    person = Person(site, study).go_to("first_questions")
    assert "Much less" in person.view["html"] and "How did you choose" not in person.view["html"]
    for _ in "12":
        person.step("first_questions", entered={"mood_1": "2", "mood_2": "1", "mood_3": "2"})
    person.go_to("questions").step("questions", entered={"strategy": "Die grüne Tür"})
    assert exported(study, "participants").filter(like="score").iloc[0].tolist() == [4, 2, 2]
    assert [
        "p0001" in words(ada.get(page_of(study, f"runs?search={each}"))) for each in ("GRÜNE", "rote")
    ] == [True, False]

    ada.post(page_of(other := opened(), "design/questionnaires"), {"questionnaire": f"{study.name}/mood"})
    assert (
        current_design(other).questionnaires[0].model_dump()
        == current_design(study).questionnaires[0].model_dump()
    )


def test_invitation_is_listed_and_revoked(ada):
    page = ada.post("/admin/accounts/invite").text
    link, (listed,) = (
        re.search(r"/admin/welcome\?token=[\w-]+", page)[0],
        re.findall(r'name="invitation" value="(\w+)"', page),
    )
    assert ada.get(link).status_code == 200
    ada.post("/admin/accounts/revoke", {"invitation": listed})
    assert ada.get(link).status_code == 403


@pytest.mark.sqlite_suffices
def test_wrong_password_after_an_invitation_leads_back_to_accounts(ada):
    page = Page(ada, "/admin/accounts").press("Invite a colleague")
    page = page.press("Change it", {"password": "not my password", "new_password": "another long one"})
    assert page.reply.url.path == "/admin/accounts" and "do not match" in words(page)


def series(*rules, conditions="ab", **settings):
    """A first session, and one more for each rule."""
    sessions = [opened(conditions={name: {} for name in conditions})]
    for number, rule in enumerate(rules, 2):
        sessions.append(add_session(sessions[0], f"session-{number}", rule, "ada", **settings))
        open_study(sessions[-1], "ada")
    return sessions


@pytest.mark.parametrize(
    ("rules", "conditions", "pattern"),
    [
        (["crossover"], "ab", [0, 1]),
        (["same"], "ab", [0, 0]),
        (["crossover", "crossover"], "abc", [0, 1, 2]),
        (["same", "crossover", "same"], "ab", [0, 0, 1, 1]),
    ],
)
@pytest.mark.sqlite_suffices
def test_rule_holds_in_whichever_order_the_sessions_are_opened(site, rules, conditions, pattern):
    sessions = series(*rules, conditions=conditions)
    for order in permutations(sessions):
        pid = new_id()
        had = {study: Person(site, study, participant=pid).go_to("consent").run.condition for study in order}
        in_order = [had[study] for study in sessions]
        assert [list(dict.fromkeys(in_order)).index(condition) for condition in in_order] == pattern


def finish_hours_ago(person, hours):
    person.go_to("finished").run.ended_at = now() - timedelta(hours=hours)
    db.session.commit()


@pytest.mark.parametrize(
    ("hours", "page", "said"),
    [
        (None, "earlier_needed", "finished the earlier one"),
        (20.5, "too_early", "come back in 4 hours"),
        (23.5, "too_early", "come back in 1 hour."),
        (24.1, "consent", "Do you agree?"),
        (48.1, "too_late", "Too much time"),
    ],
)
def test_session_opens_only_within_its_time_after_the_one_before(site, hours, page, said):
    first, second = series("same", opens_after_hours=24, closes_after_hours=48)
    person = Person(site, first).go_to("task")
    if hours:
        finish_hours_ago(person, hours)
    view = Person(site, second, participant=person.pid).open_tab().json()
    assert view["page"] == page and said in view["html"]
    assert Person(site, second).open_tab().json()["error"] == "earlier_needed"
    assert len(everything_stored()["person"]) == 1
    assert Person(site, second, rehearsal=True).open_tab().is_success


@pytest.mark.sqlite_suffices
def test_consent_page_does_not_keep_a_session_open_and_a_run_under_way_can_finish(site):
    first, second = series("same", closes_after_hours=48)
    earlier = [Person(site, first).go_to("finished") for _ in range(2)]
    waiting, playing = (
        Person(site, second, participant=person.pid).go_to(page)
        for person, page in zip(earlier, ("consent", "task"), strict=True)
    )
    for person in earlier:
        finish_hours_ago(person, 49)
    assert waiting.post("consent", {"agrees": True}).json()["error"] == "too_late"
    assert playing.open_tab().is_success and playing.go_to("finished")


@pytest.mark.sqlite_suffices
def test_all_sessions_are_one_export_that_is_valid_and_is_fitted(site, ada, config, tmp_path):
    hours, diary = QUESTIONS[2:]
    first = opened("restless", conditions={"a": {}, "b": {}}, questions=[hours, diary])
    open_study(second := add_session(first, "again", "crossover", "ada"), "ada")
    people = [new_id() for _ in range(3)]
    for study, pids, slept in (first, people[:2], "7"), (second, people[::-1], "5"):
        for pid in pids:
            person = Person(site, study, participant=pid).go_to("questions")
            person.step("questions", entered={"hours": slept, "strategy": "my secret"})

    link = re.search(
        r'href="([^"]+)">Download all sessions for publication', ada.get(page_of(second, "data")).text
    )
    with ZipFile(io.BytesIO(ada.get(html.unescape(link[1])).content)) as export:
        assert not any(
            re.search(b"my secret|" + people[0].encode(), export.read(name)) for name in export.namelist()
        )
        export.extractall(tmp_path / "public")
    command = ["export", "again", "--all-sessions", "--out", str(tmp_path / "export")]
    assert CliRunner(env=config.environment()).invoke(main, command).exit_code == 0

    runs = pd.read_csv(tmp_path / "export/participants.csv")
    assert runs[["participant", "session", "prolific_pid", "answer_hours"]].to_numpy().tolist() == [
        ["p0001", first.name, people[0], 7],
        ["p0002", first.name, people[1], 7],
        *([f"p000{number}", "again", people[number - 1], 5] for number in (1, 2, 3)),
    ]
    for folder in "export", "public":
        assert frictionless.validate(tmp_path / folder / "datapackage.json").valid
        assert (tmp_path / folder / "sessions/again/study.toml").exists()
        fits = polyarm.fit(tmp_path / folder, "chance", by="condition")
        assert (
            fits["n_trials"].tolist() == [3] * 5 and not fits.duplicated(["participant", "condition"]).any()
        )
    assert read_covariates(tmp_path / "export/participants.csv")["answer_hours"].tolist() == ["7", "7", "5"]


def arrive(site, study, code="A17", page="finished"):
    return Person(site, study, participant=code).go_to(page)


def linked(*rules, **settings):
    """Sessions with two conditions, each of which follows the one before."""
    sessions = [opened(enrolment=LINK, conditions={"a": {}, "b": {}})]
    for number, rule in enumerate(rules, 2):
        sessions.append(add_session(sessions[-1], f"session-{number}", rule, "ada", **settings))
        open_study(sessions[-1], "ada")
    return sessions


@pytest.mark.parametrize(("done", "to_come"), [(1, 0), (0, 2)])
def test_crossover_holds_after_the_session_that_stated_it_is_deleted(site, done, to_come):
    sessions = linked("crossover", "same")
    had = arrive(site, sessions[done]).run.condition
    pay_and_delete(sessions[1])
    assert arrive(site, sessions[to_come], page="consent").run.condition != had


def test_new_session_keeps_the_condition_of_the_one_it_follows_and_not_of_a_deleted_one(site):
    first, second = linked("crossover")
    had = arrive(site, first).run.condition
    arrive(site, second), pay_and_delete(second)
    open_study(third := add_session(first, "third", "same", "ada"), "ada")
    assert arrive(site, third, page="consent").run.condition == had


def test_session_that_takes_a_deleted_ones_name_does_not_take_its_finishers(site):
    first, pilot = linked("same")
    arrive(site, first), arrive(site, pilot), pay_and_delete(pilot)
    open_study(second := add_session(first, "session-2", "same", "ada"), "ada")
    open_study(third := add_session(second, "third", "same", "ada", needs_earlier=True), "ada")
    assert Person(site, third, participant="A17").open_tab().json()["error"] == "earlier_needed"


def test_finisher_whose_run_was_lost_is_admitted_though_that_session_is_deleted(site):
    first, second = linked("same", needs_earlier=True)
    first.backup_at = now()
    db.session.commit()
    add_finisher(first, "A17", 50, True, "ada"), end_restore(first, "ada"), pay_and_delete(first)
    assert Person(site, second, participant="A17").open_tab().json()["page"] == "consent"
