"""Random orders of all that people do across three sessions, on shared devices, against the lab's own notes.

`test_any_order.py` does the same for Prolific's batches.
"""

import html
import random
import re
import shutil
from collections import Counter
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

from polyarm.cli import main
from polyarm.config import DATABASE_FILE, WITHDRAWALS_FILE, Config
from polyarm.store.backup import back_up
from polyarm.store.base import db
from polyarm.store.engine import connected
from polyarm.store.runs import Run
from polyarm.study.export.joined import joined_files
from polyarm.study.managing.sessions import add_session
from polyarm.study.managing.studies import add_study, find_study, open_study
from polyarm.study.paying import on_word
from polyarm.study.paying.restored import checklist
from polyarm.web import create_app
from tests.support.forms import Page
from tests.support.people import Experimenter, Person, connect, page_of, words
from tests.support.studies import QUESTIONS, everything_stored, study_file

EARNED = 12
SESSIONS, CONDITIONS = ("one", "two", "three"), ("a", "b", "c")
CODES = ("MDD017", "HC-002", "ZOË-9", "48213Q", "MDD018")
PIN = "2468"
WEIGHTS = {
    "arrive": 9,
    "arrive_with_a_typo": 1.5,
    "play_on": 9,
    "interrupt": 2,
    "correct_a_typo": 2,
    "correct_conditions": 2,
    "discard": 1,
    "withdraw": 0.8,
    "add_to_bonus": 2,
    "pay": 2,
    "tick_by_mistake_and_undo": 1,
    "back_up": 1.5,
    "restore": 1.2,
    "finish_the_checks": 2,
}


@dataclass
class Note:
    """What the lab knows of one run."""

    human: str
    code: str
    session: str
    run_id: int
    condition: str
    holder: int | None
    """The device that may open it."""
    tab: dict
    stage: str = "consent"
    due: int = 0
    is_deleted: bool = False

    @property
    def diary(self):
        return f"diary of run {self.run_id} by {CODES.index(self.human)}"


class Clinic:
    def __init__(self, folders, empty_database, source, seed):
        self.random, self.folders, self.empty_database = random.Random(seed), folders, empty_database
        self.is_lab, self.stack, self.keys = source == "lab", ExitStack(), count()
        self.notes, self.paid, self.earned = {}, Counter(), Counter()
        self.withdrawn, self.erased, self.barred, self.old_tabs, self.backups = set(), {}, set(), [], []
        self.devices, self.is_checking = [], False
        self.start(self.new_config())
        enrolment = {"source": source} | ({} if self.is_lab else {"id_parameter": "id"})
        design = study_file(
            enrolment=enrolment, conditions={name: {} for name in CONDITIONS}, questions=QUESTIONS[3:]
        )
        open_study(first := add_study("one", design, "ada"), "ada")
        for name in SESSIONS[1:]:
            open_study(add_session(first, name, "crossover", "ada"), "ada")
        self.devices = [Experimenter(self.site) for _ in range(3)]
        for device in self.devices if self.is_lab else ():
            device.sign_in().post(self.path("one", "hand-over"), {"password": PIN})
        for _ in range(4):
            self.arrive(), self.play_on()
        self.back_up()

    def new_config(self):
        config = Config(next(self.folders), given_secret_key="the same on each server")
        shutil.copyfile(self.empty_database, config.file(DATABASE_FILE))
        return config

    def start(self, config):
        self.config, self.site = config, create_app(config)
        self.site.testing = True
        self.stack.enter_context(connected(config))
        with self.site.app_context():
            self.stack.callback(db.engine.dispose)
        self.ada = Experimenter(self.site).sign_in() if self.devices else Experimenter(self.site).join()
        for device in self.devices:
            cookies, device.client = device.client.cookies, connect(self.site)
            device.client.cookies = cookies

    def path(self, session, path):
        return page_of(find_study(session), path)

    def page_of_run(self, note, path=""):
        db.session.rollback()
        return Page(
            self.ada, self.path(note.session, f"runs/{db.session.get(Run, note.run_id).number}{path}")
        )

    def live(self, keep=lambda note: True):
        return [note for note in self.notes.values() if not note.is_deleted and keep(note)]

    def pick(self, keep=lambda note: True):
        return self.random.choice(self.live(keep) or [None])

    def key_of(self, note):
        return next(key for key, other in self.notes.items() if other is note)

    def visitor(self, device, session, code, **arrival):
        person = Person(self.site, find_study(session), participant=code, study="", submission="", **arrival)
        person.client = self.devices[device].client
        return person

    def end_turn(self, device):
        for note in self.live(lambda note: note.holder == device):
            self.hand_to(note, None, note.tab)

    def hand_to(self, note, device, tab):
        self.old_tabs += [(note.holder, note.tab, note.run_id)] * (note.holder is not None)
        note.holder, note.tab = device, tab

    def arrive(self, typo=""):
        human, session, device = (
            self.random.choice(CODES),
            self.random.choice(SESSIONS),
            self.random.randrange(3),
        )
        note = self.pick(lambda note: (note.human, note.session) == (human, session))
        if human in self.withdrawn or (human, session) in self.barred:
            return
        code = note.code if note else human + typo
        spelling = self.random.choice([code, code.lower(), code.replace("Ë", "E\u0308")])
        if self.is_lab:
            self.end_turn(device)
            entered = {"code": spelling, "pin": PIN, "insists": "on"} | ({"resumes": "on"} if note else {})
            is_let_in = self.devices[device].client.post(f"/lab/{session}", data=entered).is_success
            assert is_let_in == (not note or note.stage != "finished")
            assert self.devices[device].get("/admin/").url.path == "/admin/sign-in"
        else:
            is_let_in = not note or note.holder == device or note.stage == "consent"
        visitor = self.visitor(device, session, spelling)
        assert visitor.open_tab().is_success == is_let_in
        if is_let_in and note:
            assert visitor.view["run"] == note.run_id
            self.hand_to(note, device, visitor.headers)
        elif is_let_in:
            had = [other.condition for other in self.live(lambda other: other.code == code)]
            assert visitor.run.condition not in had
            self.notes[next(self.keys)] = Note(
                human, code, session, visitor.run.id, visitor.run.condition, device, visitor.headers
            )

    def arrive_with_a_typo(self):
        self.arrive(typo="-X")

    def play_on(self):
        if not (note := self.pick(lambda note: note.holder is not None and note.stage != "finished")):
            return
        person = self.visitor(note.holder, note.session, note.code)
        person.headers, person.view = note.tab, {"run": note.run_id}
        person.look()
        note.stage = "questions" if note.stage == "questions" else self.random.choice(["task", "questions"])
        if person.go_to(note.stage).view["page"] == "questions" and self.random.random() < 0.8:
            note.stage = person.step("questions", entered={"strategy": note.diary})["page"]
            note.due = self.earned[self.key_of(note)] = max(note.due, EARNED)

    def interrupt(self):
        """In the lab, show the start page or sign in. With a link, let someone go on from another device."""
        device = self.random.randrange(3)
        if self.is_lab:
            self.end_turn(device)
            if self.random.random() < 0.5:
                self.devices[device].sign_in()
            else:
                self.devices[device].get(f"/lab/{self.random.choice(SESSIONS)}")
        elif note := self.pick():
            page = self.page_of_run(note, "/correct")
            page = page.press(
                next(label for label in page.buttons if "device" in label or "new link" in label)
            )
            link = dict(
                parse_qsl(urlsplit(html.unescape(re.search('readonly value="(.+?)"', page.text)[1])).query)
            )
            self.hand_to(note, None, note.tab)
            self.no_browser_opens_a_run_that_is_not_its_own()
            visitor = self.visitor(device, note.session, link["id"], moving_token=link["_resume"])
            assert visitor.open_tab().json()["run"] == note.run_id
            self.hand_to(note, device, visitor.headers)
            late = self.visitor((device + 1) % 3, note.session, link["id"], moving_token=link["_resume"])
            assert note.stage == "consent" or not late.open_tab().is_success

    def correct_a_typo(self):
        if note := self.pick(lambda note: note.code != note.human):
            page = self.page_of_run(note, "/correct").press(
                "Correct the ID", {"id": note.human, "scope": "here"}
            )
            if "They are one person" in page.buttons:
                page = page.press("They are one person")
            assert "The ID of this run is now" in words(page)
            note.code = note.human

    def correct_conditions(self):
        if note := self.pick():
            notes = self.live(lambda other: other.code == note.code)
            wanted = [self.random.choice(CONDITIONS) for _ in notes]
            fields = {f"condition-{other.session}": name for other, name in zip(notes, wanted, strict=True)}
            self.page_of_run(note, "/correct").press("Correct the condition", fields)
            for other, name in zip(notes, wanted, strict=True) if len(set(wanted)) == len(wanted) else ():
                if other.stage == "consent" and name != other.condition:
                    self.old_tabs.append((other.holder or 0, other.tab, other.run_id))
                    other.tab = None  # its page must be opened anew
                other.condition = name
            for other in notes:
                if other.tab is None and other.holder is not None:
                    (visitor := self.visitor(other.holder, other.session, other.code)).open_tab()
                    other.tab = visitor.headers

    def discard(self):
        if (note := self.pick()) and not self.paid[key := self.key_of(note)] and not self.is_checking:
            self.page_of_run(note, "/discard").press("Discard the run")
            self.erased[key] = "discarded"
            del self.notes[key]

    def withdraw(self):
        if not (note := self.pick()):
            return
        self.withdrawn.add(note.human)
        while own := self.pick(lambda other: other.human == note.human):  # twice, if there is a typo
            page = self.page_of_run(own, "/withdraw")
            page.press(next(label for label in page.buttons if label.startswith("Delete their data")))
            for other in self.live(lambda other, code=own.code: other.code == code):
                other.is_deleted, self.erased[self.key_of(other)] = True, "withdrawn"

    def add_to_bonus(self):
        if note := self.pick(lambda note: note.stage == "finished"):
            page = self.page_of_run(note).press(
                "Add to their bonus…", {"amount": "0.05", "reason": note.diary}
            )
            page.press("Add £0.05")
            note.due += 5

    def notes_by_payee(self, session, payees):
        """Each payee with the key of the lab's note."""
        keys = {note.code.lower(): key for key, note in self.notes.items() if note.session == session}
        return [(payee, keys[payee.external_id.lower().replace("e\u0308", "ë")]) for payee in payees]

    def owed(self, session):
        db.session.rollback()
        return self.notes_by_payee(session, on_word.owed(find_study(session), False))

    def pay(self, session=None):
        if owed := self.owed(session := session or self.random.choice(SESSIONS)):
            self.paid.update({key: payee.owed_pennies for payee, key in owed})
            ticks = [f"{payee.owed_pennies}:{payee.person_id}" for payee, _ in owed]
            page = Page(self.ada, self.path(session, "bonuses")).press(
                "Record the ticked as paid", {"paid": ticks}
            )
            if "I have paid them" in page.buttons:
                page.press("I have paid them")

    def tick_by_mistake_and_undo(self):
        session = self.random.choice(SESSIONS)
        for payee, _ in [(payee, key) for payee, key in self.owed(session) if not payee.person.is_withdrawn][
            :1
        ]:
            page = Page(self.ada, self.path(session, "bonuses"))
            page = page.press(
                "Record the ticked as paid", {"paid": f"{payee.owed_pennies}:{payee.person_id}"}
            )
            page.press(
                "The ticked were not paid after all",
                {"line": re.search(r'"line" value="(\d+)', page.text)[1]},
            )

    def back_up(self):
        back_up(db.engine, file := self.config.data / f"backup-{len(self.backups)}")
        self.backups.append((file, deepcopy(self.notes)))

    def restore(self):
        """All that came later is forgotten, but for money that was paid and runs that were deleted."""
        del self.backups[self.random.randint(1, len(self.backups)) :]
        (withdrawals := self.config.file(WITHDRAWALS_FILE)).touch()
        self.stack.close()
        command, config = (
            ["restore", str(self.backups[-1][0]), "--withdrawals", str(withdrawals)],
            self.new_config(),
        )
        assert CliRunner(env=config.environment()).invoke(main, command).exit_code == 0
        self.start(config)
        before, self.notes = self.notes, deepcopy(self.backups[-1][1])
        self.barred |= {(before[key].human, before[key].session) for key in before.keys() - self.notes.keys()}
        for key, note in list(self.notes.items()):
            note.due = max(note.due, self.paid[key], self.earned[key] and EARNED)
            note.is_deleted = key in self.erased
            if self.erased.get(key) == "discarded":
                del self.notes[key]
            elif self.is_lab and (before[key].holder, before[key].tab) != (note.holder, note.tab):
                note.holder = None  # that turn has ended
        self.old_tabs, self.is_checking = [], True

    def finish_the_checks(self):
        for session in SESSIONS:
            while not (open_questions := checklist(find_study(session))).is_done:
                answers = {"large": "on"}
                for payee, key in self.notes_by_payee(session, open_questions.unended):
                    answers |= self.ending_of(payee, key)
                for payee, key in self.notes_by_payee(session, open_questions.unchecked):
                    answers[f"paid-{payee.person_id}"] = f"{self.paid[key] / 100:.2f}"
                Page(self.ada, self.path(session, "restored")).press("Save my answers", answers)
            self.check_top_ups(session)
            if self.is_checking:
                Page(self.ada, self.path(session, "restored")).press("Finish the checks")
        self.is_checking = False

    def ending_of(self, payee, key):
        """What the lab says of someone who was under way in the backup."""
        if not self.earned[key]:
            return {f"person-{payee.person_id}": "unfinished"}
        due = self.paid[key] or self.notes[key].due
        self.notes[key].due = due
        answer = "paid" if self.paid[key] else "unpaid"
        return {f"person-{payee.person_id}": answer, f"due-{payee.person_id}": f"{due / 100:.2f}"}

    def check_top_ups(self, session):
        """The lab enters anew any bonus that it added and paid after the backup."""
        for note in self.live(lambda note: note.session == session):
            key, run = self.key_of(note), db.session.get(Run, note.run_id)
            if run.entered_pennies < self.paid[key]:
                typed = {
                    "due": f"{note.due / 100:.2f}",
                    "paid": f"{self.paid[key] / 100:.2f}",
                    "reason": "restore",
                }
                self.page_of_run(note, "/pay").press("Save the correction", typed)

    def no_browser_opens_a_run_that_is_not_its_own(self):
        for device, tab, run_id in self.old_tabs[-6:]:
            assert self.devices[device].client.get(f"/runs/{run_id}", headers=tab).status_code == 403
        for device in range(3):
            for note in self.live(lambda note, device=device: note.holder != device):
                if self.is_lab and self.live(lambda own, device=device: own.holder == device):
                    tab = {"Authorization": f"Bearer {'0' * 32}"} if note.tab is None else note.tab
                    assert not self.devices[device].client.get(f"/runs/{note.run_id}", headers=tab).is_success
                elif self.is_lab or note.stage != "consent":  # at which a run holds nothing
                    assert not self.visitor(device, note.session, note.code).open_tab().is_success

    def everyone_has_the_conditions_that_the_lab_noted(self):
        """`arrive` checks that a new run's condition is one that its code has not had."""
        db.session.rollback()
        assert {run.id: run.condition for run in db.session.query(Run)} == {
            note.run_id: note.condition for note in self.live()
        }

    def nothing_of_a_withdrawn_person_remains(self):
        stored = str(everything_stored()).lower().replace("e\u0308", "ë")
        export = joined_files(find_study("one"), rehearsal=False)
        exported = b"".join(export["participants.csv"]).decode().lower().replace("e\u0308", "ë")
        for human in self.withdrawn:
            notes = {key: note for key, note in self.notes.items() if note.human == human}
            assert human.lower() not in exported and f"by {CODES.index(human)}" not in stored
            is_owed = self.is_checking or any(note.due > self.paid[key] for key, note in notes.items())
            assert is_owed or human.lower() not in stored

    def everyone_can_get_exactly_what_they_are_owed(self):
        listed = Counter(
            {key: payee.owed_pennies for session in SESSIONS for payee, key in self.owed(session)}
        )
        lists = [(session, checklist(find_study(session))) for session in SESSIONS]
        in_doubt = {
            key
            for session, (_, *people) in lists
            for payees in people
            for _, key in self.notes_by_payee(session, payees)
        }
        for key, note in self.notes.items():
            is_exact = self.paid[key] + listed[key] == note.due
            is_asked_about = key in in_doubt or (self.is_checking and self.paid[key] == note.due)
            assert is_exact or (is_asked_about and not listed[key]), (note, self.paid[key], listed[key])


@pytest.mark.parametrize("source", ["lab", "link"])
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def test_nothing_leaks_repeats_remains_or_is_paid_wrongly(tmp_path, migrated_sqlite, source, seed):
    clinic = Clinic((tmp_path / str(number) for number in count()), migrated_sqlite, source, seed)
    with clinic.stack:
        steps = clinic.random.choices(list(WEIGHTS), WEIGHTS.values(), k=60)
        for step in *steps, "finish_the_checks":
            print(step)
            getattr(clinic, step)()
            clinic.no_browser_opens_a_run_that_is_not_its_own()
            clinic.everyone_has_the_conditions_that_the_lab_noted()
            clinic.nothing_of_a_withdrawn_person_remains()
            clinic.everyone_can_get_exactly_what_they_are_owed()
        for session in SESSIONS:
            clinic.pay(session)
        assert {key: clinic.paid[key] for key in clinic.notes} == {
            key: note.due for key, note in clinic.notes.items()
        }
        clinic.nothing_of_a_withdrawn_person_remains()
