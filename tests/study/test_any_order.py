"""Random orders of all that touches money or withdrawal, by two experimenters, against their own notes."""

import random
import re
import shutil
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from itertools import count
from unittest import mock

import pytest
from click.testing import CliRunner
from sqlalchemy import true, update

from polyarm.cli import main
from polyarm.config import DATABASE_FILE, WITHDRAWALS_FILE, Config
from polyarm.errors import PolyarmError
from polyarm.prolific.api import Prolific
from polyarm.store.backup import back_up
from polyarm.store.base import db, now
from polyarm.store.engine import connected
from polyarm.store.ledger import UNSETTLED, Delivery
from polyarm.store.runs import Run
from polyarm.study.managing.erasure import withdraw
from polyarm.study.managing.runs import participant_ids
from polyarm.study.managing.studies import close_study, find_study, open_study, study_named
from polyarm.study.paying import batches, holds, on_word, restored, transfers
from polyarm.study.paying.payments import payees, set_bonus
from polyarm.study.paying.reconciliation import read_demographics, reconcile
from polyarm.study.paying.restored import checklist
from polyarm.web import create_app
from tests.support.forms import Page
from tests.support.people import Experimenter, Person, connect, page_of
from tests.support.programs import eventually
from tests.support.prolific import TOKEN, demographic_export, demographic_row
from tests.support.studies import everything_stored, exported, opened

EARNED = 12
NEXT_STATUSES = {
    "ACTIVE": ["AWAITING REVIEW", "TIMED-OUT", "RETURNED"],
    "TIMED-OUT": ["APPROVED"],
    "AWAITING REVIEW": ["RETURNED", "REJECTED"],
    "RETURNED": ["APPROVED"],
}
FATES = ["taken", "lost", 429, 500, "hangs", "crash before", "crash after"]
WEIGHTS = {
    "finish": 2,
    "arrive_and_finish": 2,
    "add_to_bonus": 5,
    "mistype_a_bonus_and_correct_it": 1.5,
    "hold_or_accept": 4,
    "withdraw": 1,
    "change_a_status_and_reconcile_any_export": 4,
    "record": 4,
    "paste": 2,
    "paste_from_a_page_that_a_colleague_overtakes": 3,
    "open_a_page": 4,
    "press_on_a_page_opened_earlier": 4,
    "send": 4,
    "cancel": 1,
    "check_with_prolific": 2,
    "look_into_all_that_is_in_doubt": 2,
    "back_up": 1,
    "restore": 2,
    "try_to_delete_the_study": 1.5,
}


def payees_by_id(study):
    return {payee.external_id: payee for payee in payees(study, False, lambda kind: true())}


class Crash(BaseException):
    pass


def crashing(after_the_call):
    def pay(self, quote_id, real=Prolific.pay):
        if after_the_call:
            real(self, quote_id)
        raise Crash

    return mock.patch.object(Prolific, "pay", pay)


def hanging(prolific):
    def pay(self, quote_id, real=Prolific.pay):
        prolific.faults["pay"] = ["hangs"]
        try:
            with mock.patch("polyarm.prolific.api.TIMEOUT_S", 0.05):
                real(self, quote_id)
        finally:
            eventually(lambda: not prolific.faults["pay"])

    return mock.patch.object(Prolific, "pay", pay)


class Lab:
    def __init__(self, folders, empty_database, prolific, seed):
        self.random = random.Random(seed)
        self.folders, self.empty_database, self.prolific = folders, empty_database, prolific
        self.stack = ExitStack()
        prolific.reset()
        self.start(self.new_config())
        self.study = opened()
        self.name, self.people = (
            self.study.name,
            [Person(self.site, self.study).go_to("task") for _ in range(4)],
        )
        for person in self.people:
            prolific.add(person, "ACTIVE")
        self.owed, self.held, self.withheld, self.withdrawn = Counter(), set(), set(), set()
        self.exports, self.backups, self.truly_paid, self.paid_so_far = [], [], set(), Counter()
        self.latecomers, self.lost, self.pseudonyms = [], [], {}
        self.is_deleted, self.finishers = False, set()
        self.finish()
        self.back_up()

    def new_config(self):
        config = Config(next(self.folders), prolific_token=TOKEN, prolific_url=self.prolific.url)
        shutil.copyfile(self.empty_database, config.file(DATABASE_FILE))
        return config

    def start(self, config):
        self.config, self.site = config, create_app(config)
        self.stack.enter_context(connected(config))
        with self.site.app_context():
            self.stack.callback(db.engine.dispose)
        self.ada, self.grace = (
            Experimenter(self.site).join(f"{name} {config.data.name}") for name in ("ada", "grace")
        )
        self.open_pages = []

    def page(self, path, experimenter=None):
        return Page(experimenter or self.ada, page_of(self.study, path))

    def pick(self, person=None):
        person = person or self.random.choice(self.people)
        return person, payees_by_id(self.study)[person.pid]

    def batches(self, *deliveries):
        return [
            each
            for each in db.session.scalars(batches.all_batches(self.study, False))
            if each.delivery in deliveries
        ]

    def name_of(self, batch):
        return batch.recorded_at, batch.people

    def finish(self):
        if (person := self.pick()[0]).pid not in self.withdrawn:
            self.owed[person.pid] = max(self.owed[person.go_to("finished").pid], EARNED)
            self.finishers.add(person.pid)
            submission = self.prolific.submissions[person.submission]
            submission["status"] = (
                "AWAITING REVIEW" if submission["status"] == "ACTIVE" else submission["status"]
            )

    def arrive_and_finish(self, person=None):
        if not person:
            self.latecomers.append(person := Person(self.site, self.study))
            self.prolific.add(person)
        self.people.append(person.go_to("finished"))
        self.owed[person.pid] = max(self.owed[person.pid], EARNED)
        self.finishers.add(person.pid)
        assert self.pseudonyms.setdefault(person.run.pseudonym, person.pid) == person.pid

    def add_to_bonus(self):
        """As much as a run earns, so that bonuses of one size can be mistaken for each other."""
        person, run = self.pick()
        if person.pid not in self.withdrawn:
            set_bonus(self.study, run, total := run.due_pennies + EARNED, "it froze", "ada")
            self.owed[person.pid] = max(self.owed[person.pid], total)

    def mistype_a_bonus_and_correct_it(self):
        payee = self.pick()[1]
        due, paid = payee.due_pennies, on_word.paid_on_word(payee)
        if not batches.batches_holding(payee, Delivery.UNKNOWN):
            on_word.correct_pay(
                self.study, payee, due + 8000, paid + self.random.choice([0, 8000]), "late", "ada"
            )
            on_word.correct_pay(self.study, payee, due, paid, "a slip", "grace")

    def hold_or_accept(self, person=None):
        person, payee = self.pick(person)
        (holds.accept if person.pid in self.held else holds.put_on_hold)(self.study, payee, "ada")
        self.held ^= {person.pid}

    def withdraw(self):
        person, run = self.pick()
        if person.pid not in self.withdrawn:
            withdraw(self.study, run.person, "ada")
            self.withdrawn.add(person.pid)

    def change_a_status_and_reconcile_any_export(self):
        submissions = self.prolific.submissions
        changed = submissions[self.pick()[0].submission]
        onward = NEXT_STATUSES.get(changed["status"], [changed["status"]])
        changed["status"] = self.random.choice(onward)
        self.exports.insert(0, {person: submissions[person.submission]["status"] for person in self.people})
        export = self.random.choice([self.exports[0], self.random.choice(self.exports)])
        content = demographic_export(*map(demographic_row, export, export.values()))
        reconcile(self.study, False, read_demographics(content, "export.csv"), "ada")
        self.withheld |= {person.pid for person, status in export.items() if status == "RETURNED"}

    def record(self, delivery=None):
        delivery = delivery or self.random.choice([Delivery.FILE, Delivery.WAITING])
        batches.record_batch(self.study, False, "ada", delivery)

    def paste(self):
        for batch in self.batches(Delivery.FILE):
            try:
                files = batches.batch_files([batch], by_submission=True)
            except PolyarmError:
                holds.leave_out(self.study, batch, [], "ada")
                continue
            assert not self.held & set(files["approve.txt"].decode().split(","))
            self.give_prolific(files["bonus.csv"].decode())
            self.truly_paid.add(self.name_of(batch))
            batches.declare(self.study, batch, Delivery.PASTED, "ada")

    def give_prolific(self, lines):
        submissions = {each["participant"]: each["id"] for each in self.prolific.submissions.values()}
        for person, amount in re.findall(r"([0-9a-f]{24}),(\d+\.\d\d)", lines):
            self.prolific.landing.append((submissions.get(person, person), int(amount.replace(".", ""))))

    def paste_from_a_page_that_a_colleague_overtakes(self):
        self.record(Delivery.FILE)
        for batch in [
            each for each in self.batches(Delivery.FILE) if each.pennies and not batches.held_in(each)
        ][:1]:
            path, before = f"payments/{batch.number}", self.prolific.paid()
            page, names = self.page(path), [self.name_of(batch)]
            if self.random.random() < 0.5:
                line, payee = self.random.choice(batches.lines_of(batch))
                self.held.add(payee.external_id)
                self.page(path, self.grace).press("Leave them out", {"line": line.id})
            else:
                self.page(f"{path}/parts/1/cancel", self.grace).press("Cancel the batch")
                self.record()
            self.give_prolific(page.text)
            self.paid_so_far = self.prolific.paid()  # Polyarm cannot stop a paste, also of someone on hold
            page = page.press("Prolific has taken them")
            if "Nothing is done" in page.text and "Prolific has paid those ticked" in page.buttons:
                page = page.press(
                    "Prolific has paid those ticked", {"person": list(self.paid_so_far - before)}
                )
            if "Prolific has taken them" in page.buttons:
                page.press("Prolific has taken them")
            self.truly_paid.update(names, [self.name_of(batch)])

    def open_a_page(self):
        """With a button that it would be right to press now."""
        choices = [("payments", "Record a batch to paste")]
        for batch in self.batches(Delivery.FILE, Delivery.WAITING):
            choices.append((f"payments/{batch.number}/parts/1/cancel", "Cancel the batch"))
        paid, people = self.prolific.paid(), checklist(self.study).unchecked
        if people and all(paid[each.external_id] == each.due_pennies for each in people):
            choices += [("restored", "All were paid")] * 3
        if people and all(paid[each.external_id] == each.entered_pennies for each in people):
            choices += [("restored", "None was paid")] * 3
        path, button = self.random.choice(choices)
        self.open_pages.append((self.page(path, self.random.choice([self.ada, self.grace])), button))

    def press_on_a_page_opened_earlier(self):
        if self.open_pages:
            page, button = self.open_pages.pop(0)
            page.press(button)

    def send(self, fate=None):
        fate = fate or self.random.choice(FATES)
        if not self.batches(Delivery.WAITING):
            self.record(Delivery.WAITING)
        for batch in self.batches(Delivery.WAITING)[:1]:
            self.prolific.faults["pay"] = [fate] if fate in ("lost", 429, 500) else []
            name, before = self.name_of(batch), self.prolific.paid()
            transfers.get_quote(self.study, batch)
            with suppress(PolyarmError, Crash), ExitStack() as mishap:
                if fate in ("hangs", "crash before", "crash after"):
                    mishap.enter_context(
                        hanging(self.prolific) if fate == "hangs" else crashing("after" in fate)
                    )
                transfers.send(self.study, batch, batch.quote_id, "ada")
            if self.prolific.paid() != before:
                self.truly_paid.add(name)

    def cancel(self):
        if unsent := self.batches(Delivery.FILE, Delivery.WAITING):
            batch = self.random.choice(unsent)
            batches.declare(self.study, batch, Delivery.CANCELLED, "ada")

    def check_with_prolific(self):
        if self.random.random() < 0.5:
            self.prolific.land()
        for batch in self.batches(Delivery.UNKNOWN):
            transfers.settle(self.study, batch, "ada")

    def look_into_all_that_is_in_doubt(self):
        self.prolific.land()
        self.check_with_prolific()
        for batch in self.batches(Delivery.UNKNOWN):
            is_paid = self.name_of(batch) in self.truly_paid
            if batch.sent_at and not is_paid:
                transfers.cancel_sent(self.study, batch, "ada")
            else:
                batches.declare(self.study, batch, Delivery.SENT if is_paid else Delivery.CANCELLED, "ada")
        submissions = self.prolific.submissions.values()
        self.withheld |= {each["participant"] for each in submissions if each["status"] == "RETURNED"}
        transfers.check_restored(self.study, "ada")
        if unended := checklist(self.study).unended:
            finishers = [payee for payee in unended if payee.external_id in self.finishers]
            answers = {"none-finished": "on"}
            for payee in finishers:
                answers |= {f"person-{payee.person_id}": "unpaid", f"due-{payee.person_id}": "0.12"}
                self.owed |= Counter({payee.external_id: EARNED})
            self.page("restored").press("Save my answers", answers)
            transfers.check_restored(self.study, "ada")
        if self.study.backup_at:
            self.page("restored").press("Finish the checks")

    def try_to_delete_the_study(self):
        close_study(self.study, "grace")
        db.session.execute(update(Run).values(last_seen_at=now() - timedelta(hours=1)))
        db.session.commit()
        self.page("delete", self.grace).press("Delete", {"retyped": self.name})
        self.is_deleted = study_named(self.name) is None
        if not self.is_deleted:
            open_study(self.study, "grace")

    def back_up(self):
        back_up(db.engine, file := self.config.data / f"backup-{len(self.backups)}")
        self.backups.append((file, self.owed.copy(), self.held.copy(), self.withheld.copy()))

    def restore(self):
        """All that happened since is forgotten, but for money that was paid and people who withdrew."""
        file, owed, held, withheld = self.random.choice(self.backups)
        self.owed, self.held, self.withheld = owed | self.prolific.paid(), held.copy(), withheld.copy()
        (withdrawals := self.config.file(WITHDRAWALS_FILE)).touch()
        self.stack.close()
        command = ["restore", str(file), "--withdrawals", str(withdrawals)]
        config = self.new_config()
        assert CliRunner(env=config.environment()).invoke(main, command).exit_code == 0
        self.start(config)
        self.study = find_study(self.name)
        everyone, self.people, self.lost = self.people + self.lost, [], []
        known = payees_by_id(self.study)
        for person in everyone:
            person.client, person.study = connect(self.site), self.study
            if person.pid in known:
                can_play = isinstance(known[person.pid], Run)
                assert person.open_tab().is_success == can_play
                assert not (can_play and person.pid in self.withdrawn)
                (self.people if can_play or person not in self.latecomers else self.lost).append(person)
            elif person.pid not in self.withdrawn and self.random.random() < 0.5:
                person.open_tab()
                self.arrive_and_finish(person)
            else:
                self.lost.append(person)

    def nobody_is_paid_too_much_or_while_on_hold(self):
        paid = self.prolific.paid()
        assert paid <= self.owed
        assert not self.held & (paid - self.paid_so_far).keys()
        self.paid_so_far = paid

    def everyone_can_get_exactly_what_they_are_owed(self):
        """Nobody has a bonus in two unsettled batches, and the ledger accounts for each penny that is due."""
        db.session.rollback()
        unsettled = [(batch, *line) for batch in self.batches(*UNSETTLED) for line in batches.lines_of(batch)]
        with_bonus = [payee.external_id for _, line, payee in unsettled if line.pennies]
        assert len(with_bonus) == len(set(with_bonus))
        in_doubt = {payee.external_id for batch, _, payee in unsettled if batch.delivery == Delivery.UNKNOWN}
        unsent = Counter({payee.external_id: line.pennies for _, line, payee in unsettled if line.pennies})
        for pid, payee in payees_by_id(self.study).items():
            if not (payee.restored_at or self.study.backup_at or pid in in_doubt):
                assert self.prolific.paid()[pid] + unsent[pid] + payee.owed_pennies == self.owed[pid]

    def nothing_withdrawn_returns(self):
        stored = everything_stored()
        assert not [pid for pid in self.withdrawn if pid in str(stored["finding"])]
        assert not self.withdrawn & {run.external_id for run in db.session.query(Run)}
        with_data = [person for person in self.people if person.pid not in self.withdrawn]
        assert len(stored["run"]) == len(stored["schedule"]) == len(with_data)

    def settle_up(self):
        db.session.rollback()
        gone = self.withdrawn | self.withheld
        assert (
            set(exported(self.study, "participants")["prolific_pid"])
            == {each.pid for each in self.people} - gone
        )
        for person in self.people + self.lost:
            if person.pid in self.held:
                self.hold_or_accept(person)
        self.look_into_all_that_is_in_doubt()
        assert participant_ids(self.study) == sorted(person.pid for person in self.people + self.lost)
        while self.batches(Delivery.WAITING):
            self.send("taken")
        for _ in range(2):  # someone who is in one batch gets the rest in the next
            self.record(Delivery.FILE)
            self.paste()
        self.try_to_delete_the_study()


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))]
)
def test_everyone_ends_with_exactly_what_they_are_owed(
    tmp_path, migrated_sqlite, prolific, monkeypatch, seed
):
    for module in batches, transfers:
        monkeypatch.setattr(module, "LANDING", timedelta(0))  # the experimenter waits for the money herself
    monkeypatch.setattr(restored, "NUMBERS_A_SECOND", 10_000)  # days pass here in a second
    lab = Lab((tmp_path / str(number) for number in count()), migrated_sqlite, prolific, seed)
    with lab.stack:
        for step in lab.random.choices(list(WEIGHTS), WEIGHTS.values(), k=60):
            print(step)
            getattr(lab, step)()
            lab.nobody_is_paid_too_much_or_while_on_hold()
            if lab.is_deleted:
                break
            lab.nothing_withdrawn_returns()
            lab.everyone_can_get_exactly_what_they_are_owed()
        else:
            lab.settle_up()
        assert lab.is_deleted and prolific.paid() == +lab.owed
        assert all(prolific.paid()[pid] >= EARNED for pid in lab.finishers)
