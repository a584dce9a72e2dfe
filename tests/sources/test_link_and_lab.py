import io
import re
from zipfile import ZipFile

import pytest

from polyarm.design.loading import parse_design
from polyarm.design.presets import preset_source
from polyarm.errors import PolyarmError
from polyarm.store.base import db
from polyarm.study.managing.erasure import withdraw
from polyarm.study.managing.revisions import current_design, current_revision
from polyarm.study.managing.sessions import add_session
from polyarm.study.managing.studies import add_study, open_study, revise
from polyarm.study.taking_part.steps import answer_consent
from polyarm.study.taking_part.supervised import Start, UnusualStartError, start_run
from polyarm.web.participant.pages import page_names
from tests.support.forms import Page
from tests.support.people import Experimenter, Person, connect, page_of, words
from tests.support.studies import exported, opened, study_file

CREDIT = "https://panel.example/credit?token=SECRET&code={id}"
SONA = {"source": "link", "id_parameter": "code", "return_url": CREDIT}
GROUPS = {"control": {}, "patient": {}}


def test_finisher_alone_is_sent_back_with_their_id(site):
    study = opened(enrolment=SONA, pay={"currency": "EUR"})
    finisher, other = (
        Person(site, study, participant="MDD 017/b").go_to("consent"),
        Person(site, study, participant="48213"),
    )
    assert "SECRET" not in finisher.client.get(finisher.link).text + str(finisher.go_to("task").view)
    assert "token=SECRET&amp;code=MDD%20017%2Fb" in finisher.go_to("finished").view["html"]
    assert "€" in finisher.view["html"]
    assert "SECRET" not in str(other.go_to("consent").step("consent", agrees=False))
    assert "SECRET" not in str(Person(site, study, rehearsal=True).go_to("finished").view)
    assert exported(study, "participants")["external_id"].tolist() == ["MDD 017/b", "48213"]


def test_id_alone_opens_nobodys_run_however_it_is_spelt_and_it_is_kept_out_while_it_is_owed(site, ada):
    first = Person(site, study := opened(enrolment=SONA), participant="MDD017").go_to("finished")
    for guess in "MDD017", " mdd017":
        reply = Person(site, study, participant=guess, submission="").open_tab()
        assert reply.json()["error"] == "already_taken" and "SECRET" not in reply.text
    assert first.open_tab().json()["page"] == "finished"
    withdraw(study, first.run.person, "ada")
    assert Person(site, study, participant="mdd017").open_tab().json()["error"] == "not_invited"
    assert "no data here any more" in words(ada.get(page_of(study, "runs?search=mdd017")))


@pytest.mark.sqlite_suffices
@pytest.mark.parametrize("unfilled", ["", "%SURVEY_CODE%", "${e://Field/id}", "[%RID%]"])
def test_placeholder_is_no_id(site, unfilled):
    assert Person(site, opened(enrolment=SONA), participant=unfilled).open_tab().json()["error"] == "ask_id"


def test_without_ids_each_browser_has_one_run_and_a_repeat_makes_no_second(site):
    study = opened(enrolment={"source": "link"})
    one, two = (Person(site, study, participant="same").go_to("instructions") for _ in range(2))
    assert one.open_tab().json()["run"] == one.run.id != two.run.id
    tab = {"Authorization": f"Bearer {'a' * 32}"}
    assert (
        len({connect(site).post(f"{one.link}/join", json={}, headers=tab).json()["run"] for _ in "12"}) == 1
    )
    assert "external_id" not in exported(study, "participants")


def test_link_names_the_condition_and_its_other_parameters_are_kept(site):
    enrolment = SONA | {"condition_parameter": "group", "keep_parameters": ["site"]}
    study = opened(enrolment=enrolment, conditions=GROUPS)
    for _ in range(3):
        Person(site, study, condition="Patient", parameters={"site": "=Leeds", "name": "Ann"}).go_to("task")
    assert Person(site, study, condition="").open_tab().json()["error"] == "bad_link"
    people = exported(study, "participants")
    assert people[["condition", "link_site"]].drop_duplicates().to_numpy().tolist() == [
        ["patient", "'=Leeds"]
    ]
    assert "link_name" not in people
    dealt = opened(enrolment=SONA, conditions=GROUPS)
    assert {Person(site, dealt, condition="patient").go_to("task").run.condition for _ in "12"} == {*GROUPS}


@pytest.mark.sqlite_suffices
@pytest.mark.parametrize("enrolment", [SONA, {"source": "lab"}], ids=["link", "lab"])
def test_nothing_speaks_of_prolific_or_of_a_bonus_that_there_is_not(site, ada, enrolment):
    study = opened("reversal", enrolment=enrolment, pay={"base": 0, "bonus_max": 0})
    person = Person(site, study, rehearsal=True).go_to("finished")
    paths = [
        "",
        "launch",
        "runs",
        "runs/1",
        "payments",
        "reconcile",
        "sessions",
        "analysis",
        "data",
        "restored",
    ]
    paths += ["runs/1/withdraw", "design?page=texts"]
    pages = [ada.get(page_of(study, path, "rehearsal")) for path in paths]
    previews = [ada.get(page_of(study, f"design/pages/{name}")) for name in page_names(current_design(study))]
    for reply in *pages, *previews, person.client.get(person.link):
        assert reply.status_code == 200 and "prolific" not in reply.text.lower(), reply.url
    assert not any("bonus" in reply.text.lower() for reply in previews)
    with ZipFile(io.BytesIO(ada.get(page_of(study, "export.zip", "rehearsal")).content)) as export:
        assert not any(b"prolific" in export.read(name).lower() for name in export.namelist())
    with ZipFile(
        io.BytesIO(ada.get(page_of(study, "export.zip?publication=1", "rehearsal")).content)
    ) as export:
        assert not any(re.search(rb"SECRET|external_id", export.read(name)) for name in export.namelist())


def test_lab_pays_what_its_page_showed_once(site, ada):
    study = opened(enrolment=SONA, pay={"currency": "JPY", "bonus_step": 100, "bonus_max": 1500})
    Person(site, study, participant="48213").go_to("finished")
    (shown,) = re.findall(r'name="paid" value="([^"]+)"', ada.get(page_of(study, "payments")).text)
    Person(site, study, participant="late").go_to("finished")
    assert "Recorded as paid: 1" in words(ada.post(page_of(study, "bonuses"), {"paid": shown}))
    assert "0 of the 1 are recorded" in words(ada.post(page_of(study, "bonuses"), {"paid": shown}))
    assert ada.get(page_of(study, "bonuses.csv")).text.split()[1:] == ["late,1200.00"]
    assert exported(study, "participants")["bonus_owed"].tolist() == [0, 1200]


def test_run_in_the_lab_needs_the_device_and_the_pin_and_goes_on_only_when_that_is_meant(site, ada):
    study = opened(enrolment={"source": "lab"}, conditions=GROUPS)
    station, patient = f"/lab/{study.name}", Person(site, study, participant="MDD017")
    assert patient.open_tab().json()["error"] == "hand_over"
    assert "not set up" in patient.client.post(station, data={"code": "A", "pin": "2468"}).text
    ada.post(page_of(study, "hand-over"), {"password": "2468"})
    assert "sign-in" in str(ada.get("/admin/").url)
    patient.client = ada.client

    def start(code, **fields):
        return words(ada.client.post(station, data={"code": code, "pin": "2468"} | fields))

    assert "not the PIN" in start("MDD017", pin="1111")
    start("MDD017", condition="patient")
    assert patient.open_tab().is_success and patient.go_to("task").run.condition == "patient"
    start("HC001")
    assert patient.open_tab().json()["page"] == "consent"  # of HC001, whatever the link says
    assert "has begun already" in start("mdd017")
    start("mdd017", resumes="on")
    assert patient.open_tab().json()["page"] == "task"
    patient.go_to("finished")
    assert patient.open_tab().json()["error"] == "hand_over" and "has ended" in start("MDD017", resumes="on")
    assert "Too many" in [start("B", pin=str(guess)) for guess in range(11)][-1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pay": {"currency": "EUR"}}, "GBP or USD"),
        ({"enrolment": SONA, "pay": {"currency": "EURO"}}, "currency's code"),
        ({"enrolment": SONA | {"return_url": "javascript:alert(1)"}}, "https://"),
        ({"enrolment": SONA | {"return_url": "https://a.example/?survey_code=XXXX"}}, "write {id}"),
        ({"enrolment": SONA | {"id_parameter": ""}}, "needs an ID"),
        ({"enrolment": SONA | {"return_url": "https://a.example/?survey_code="}}, "nobody would be credited"),
        ({"enrolment": {"needs_earlier": True}}, "follows is empty"),
        ({"enrolment": {"follows": "a", "opens_after_hours": 9, "closes_after_hours": 2}}, "close no later"),
    ],
)
def test_mistake_in_the_source_is_named(changes, cause):
    with pytest.raises(PolyarmError, match=cause):
        parse_design(study_file(**changes))


@pytest.mark.sqlite_suffices
def test_next_student_at_the_same_computer_is_asked_who_they_are(site):
    alice = Person(site, study := opened(enrolment=SONA), participant="alice").go_to("task")
    bob = Person(site, study, participant="")
    bob.client = alice.client
    assert bob.open_tab().json()["error"] == "ask_id"
    assert alice.open_tab().json()["page"] == "task"


@pytest.mark.sqlite_suffices
def test_slip_in_a_later_session_in_the_lab_is_caught_and_a_declined_code_can_start_again(site, ada):
    first = opened(enrolment={"source": "lab"}, conditions=GROUPS)
    open_study(second := add_session(first, "again", "same", "ada"), "ada")
    for agrees in False, True:
        run = start_run(first, Start("MDD017", "patient"), "tablet", "ada")
        answer_consent(run, agrees)
    for code, condition, cause in ("MDD017", "control", "was in patient"), ("MDD17", "", "no other session"):
        with pytest.raises(PolyarmError, match=cause):
            start_run(second, Start(code, condition), "tablet", "ada")
        db.session.rollback()
    assert start_run(second, Start("mdd017"), "tablet", "ada").condition == "patient"


@pytest.mark.sqlite_suffices
@pytest.mark.parametrize("interruption", ["start page", "another study's start page", "sign-in"])
def test_device_loses_its_right_to_an_interrupted_run(site, ada, interruption):
    study, other = (opened(enrolment={"source": "lab"}) for _ in range(2))
    ada.post(page_of(study, "hand-over"), {"password": "2468"})
    ada.client.post(f"/lab/{study.name}", data={"code": "MDD017", "pin": "2468"})
    patient = Person(site, study)
    patient.client = ada.client
    patient.go_to("instructions")
    if interruption == "sign-in":
        ada.sign_in()
    else:
        ada.get(f"/lab/{(other if 'another' in interruption else study).name}")
    assert patient.post("instructions", {}).json()["error"] == "other_tab"
    assert patient.open_tab().json()["error"] == "hand_over"


@pytest.mark.sqlite_suffices
def test_starting_a_run_ends_the_sign_in_on_that_device_alone(site, ada):
    study, laptop = opened(enrolment={"source": "lab"}), Experimenter(site).sign_in()
    ada.post(page_of(study, "hand-over"), {"password": "2468"})
    assert ada.sign_in().get("/admin/").url.path == "/admin/"
    ada.client.post(f"/lab/{study.name}", data={"code": "MDD017", "pin": "2468"})
    assert [each.get("/admin/").url.path for each in (ada, laptop)] == ["/admin/sign-in", "/admin/"]


@pytest.mark.sqlite_suffices
def test_lab_asks_before_it_starts_someone_too_early_and_logs_who_insisted(site, ada):
    first = opened(enrolment={"source": "lab"})
    open_study(second := add_session(first, "again", "same", "ada", needs_earlier=True), "ada")
    answer_consent(start_run(first, Start("MDD017"), "tablet", "ada"), True)
    with pytest.raises(UnusualStartError, match=f"MDD017 has not finished {first.name}"):
        start_run(second, Start("MDD017"), "tablet", "grace")
    answer_consent(run := start_run(second, Start("MDD017", insists=True), "tablet", "grace"), True)
    assert run.stage == "instructions" and "grace again started p0001, who has not" in words(
        ada.get("/admin/log")
    )


def test_student_keeps_their_run_when_others_use_the_computer_and_takes_it_elsewhere_before_consent(site):
    study = opened(enrolment=SONA)
    alice, bob = (
        Person(site, study, participant="alice").go_to("consent"),
        Person(site, study, participant="bob"),
    )
    alice.client = bob.client
    assert alice.open_tab().json()["page"] == "consent"
    alice.go_to("task"), bob.go_to("task")
    assert alice.open_tab().json()["page"] == "task" and len(exported(study, "participants")) == 2
    assert Person(site, study, participant="alice").open_tab().json()["error"] == "already_taken"


@pytest.mark.parametrize("respelling", ["Zoe\u0308 Strauß", "ZOË STRAUSS", "\uff3aoë\u00a0Strauß"])
@pytest.mark.sqlite_suffices
def test_id_in_another_unicode_spelling_is_the_same_person(site, ada, respelling):
    Person(site, study := opened(enrolment=SONA), participant="Zoë Strauß").go_to("finished")
    assert Person(site, study, participant=respelling).open_tab().json()["error"] == "already_taken"
    assert "p0001" in words(ada.get(page_of(study, f"runs?search={respelling}")))


@pytest.mark.sqlite_suffices
def test_anonymous_finisher_is_shown_the_code_under_which_their_bonus_is_listed(site, ada):
    ending = Person(site, study := opened(enrolment={"source": "link"})).go_to("finished").view["html"]
    code = re.search('class="code">(.+?)<', ending)[1]
    assert "To get your bonus, send this code to lab@example.org" in ending and len(code) == 14
    assert ada.get(page_of(study, "bonuses.csv")).text.split()[1:] == [f"{code},0.12"]


@pytest.mark.sqlite_suffices
def test_panel_that_needs_no_id_is_returned_to_once_that_is_said(site):
    study = opened(enrolment=SONA | {"return_url": "https://panel.example/done", "return_without_id": True})
    assert "https://panel.example/done" in Person(site, study).go_to("finished").view["html"]


@pytest.mark.parametrize("source", [SONA, {"source": "prolific"}], ids=["link", "prolific"])
@pytest.mark.parametrize("path", ["", "launch"])
@pytest.mark.sqlite_suffices
def test_every_link_that_the_dashboard_gives_names_a_group_if_it_must(ada, source, path):
    study = opened(enrolment=source | {"condition_parameter": "group"}, conditions=GROUPS)
    links = re.findall(
        r'value="http://lab.test/play/[^"]+?(?:group=(\w+))?"', ada.get(page_of(study, path)).text
    )
    assert links == ["control", "patient"]


@pytest.mark.sqlite_suffices
def test_study_file_follows_its_source_and_keeps_what_the_experimenter_wrote(ada):
    study = add_study(
        "students", preset_source("restless").replace("All its places", "Our few places"), "ada"
    )
    Page(ada, page_of(study, "design?page=enrolment")).press("Save the design", {"enrolment.source": "link"})
    source = current_revision(study).source
    assert re.findall(".*Prolific.*", source) == [
        "Our few places are taken. Please return your submission on Prolific."
    ]
    revise(study, source.replace('source = "link"', 'source = "prolific"'), "ada")
    assert 'return = "Return to Prolific"' in current_revision(study).source


@pytest.mark.sqlite_suffices
def test_one_hand_over_serves_all_sessions_and_a_diagnosis_stays_through_a_crossover(site, ada):
    first = opened(
        enrolment={"source": "lab", "keep_parameters": ["diagnosis"]}, conditions={"a": {}, "b": {}}
    )
    open_study(second := add_session(first, "again", "crossover", "ada"), "ada")
    assert 'name="link-diagnosis"' in ada.post(page_of(first, "hand-over"), {"password": "2468"}).text
    for study, typed in (first, "depression"), (second, ""):
        ada.client.post(f"/lab/{study.name}", data={"code": "MDD017", "pin": "2468", "link-diagnosis": typed})
    rows = [exported(study, "participants").iloc[0] for study in (first, second)]
    assert sorted((row["condition"], row["link_diagnosis"]) for row in rows) == [
        ("a", "depression"),
        ("b", "depression"),
    ]
