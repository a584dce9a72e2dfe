import pytest

from polyarm.errors import PolyarmError
from polyarm.store.base import db
from polyarm.store.ledger import Delivery
from polyarm.study.managing.erasure import withdraw
from polyarm.study.paying import transfers
from polyarm.study.paying.batches import LANDING, batch_files, lines_of, parts_of, record_batch
from polyarm.study.paying.holds import put_on_hold
from polyarm.study.paying.payments import set_bonus, total_owed
from tests.support.people import Person, page_of, words
from tests.support.prolific import TOKEN
from tests.support.studies import everything_stored, opened
from tests.support.wording import wording


@pytest.fixture
def quoted(site, prolific):
    """A study with one finisher, whose batch is set up on Prolific."""
    person = Person(site, study := opened()).go_to("finished")
    prolific.add(person)
    (batch,) = parts_of(study, False, record_batch(study, False, "ada", Delivery.WAITING))
    transfers.get_quote(study, batch)
    return study, batch, person


def test_quote_pays_nothing_and_sending_it_twice_pays_once(quoted, prolific):
    study, batch, person = quoted
    quote = batch.quote_id
    assert (batch.quoted_pennies, prolific.paid()) == (pytest.approx(16.8), {})
    transfers.send(study, batch, quote, "ada")
    with pytest.raises(PolyarmError, match="Batch 1 is paid"):
        transfers.send(study, batch, quote, "ada")
    assert prolific.paid() == {person.pid: 12}
    assert "bonus.csv" not in batch_files([batch])


def send_next(study, prolific, *faults):
    (batch,) = parts_of(study, False, record_batch(study, False, "ada", Delivery.WAITING))
    transfers.get_quote(study, batch)
    prolific.faults["pay"] += faults
    transfers.send(study, batch, batch.quote_id, "ada")


def test_payment_whose_reply_is_lost_is_unknown_until_a_new_matching_entry_appears(quoted, prolific, ada):
    study, batch, person = quoted
    prolific.submissions[person.submission]["bonus_payments"].append(12.0)  # an earlier one of the same size
    prolific.faults["pay"].append("lost")
    with pytest.raises(PolyarmError, match="It may have paid"):
        transfers.send(study, batch, batch.quote_id, "ada")
    assert transfers.settle(study, batch, "ada") == [person.run]
    cancel = page_of(study, "payments/1/parts/1/cancel")
    assert "may still be on its way" in words(ada.post(cancel))
    prolific.land()
    assert "Prolific shows it as paid" in words(ada.post(cancel))
    assert (batch.delivery, prolific.paid()) == ("sent", {person.pid: 24})


def test_bonus_waits_while_an_equal_one_is_in_a_batch_that_is_not_settled(site, prolific, ada):
    prolific.add(person := Person(site, study := opened()).go_to("finished"))
    record_batch(study, False, "ada")
    set_bonus(study, person.run, 24, "it froze", "ada")
    assert "an earlier one that is not settled" in words(ada.post(page_of(study, "payments"), {"api": ""}))
    assert "Of that, £0.12 waits" in words(ada.get(page_of(study, "payments")))
    prolific.landing.append((person.submission, 12))
    ada.post(page_of(study, "payments/1/parts/1/mark/pasted"))
    with pytest.raises(PolyarmError, match="equal bonus in batch 1, which may still be on its way"):
        send_next(study, prolific)

    prolific.land()
    (first,), (second,) = (parts_of(study, False, number) for number in (1, 2))
    first.sent_at -= LANDING
    db.session.commit()
    prolific.faults["pay"].append("lost")
    with pytest.raises(PolyarmError, match="It may have paid"):
        transfers.send(study, second, second.quote_id, "ada")
    prolific.land()
    assert "Prolific shows all these bonuses as paid" in words(
        ada.post(page_of(study, "payments/2/parts/1/check"))
    )
    assert (prolific.paid(), total_owed(study, False)) == ({person.pid: 24}, 0)


def test_batch_that_was_said_to_be_paid_can_be_cancelled_and_one_that_prolific_took_cannot(
    quoted, prolific, ada
):
    study, batch, person = quoted
    prolific.faults["pay"].append(500)
    with pytest.raises(PolyarmError):
        transfers.send(study, batch, batch.quote_id, "ada")
    ada.post(page_of(study, "payments/1/parts/1/mark/sent"))
    assert "Its bonuses are owed again" in words(ada.post(page_of(study, "payments/1/parts/1/cancel")))
    send_next(study, prolific)
    assert "so this changed nothing" in words(ada.post(page_of(study, "payments/2/parts/1/cancel")))
    assert (prolific.paid(), total_owed(study, False)) == ({person.pid: 12}, 0)


@pytest.mark.parametrize("refusal", [400, 429])
@pytest.mark.sqlite_suffices
def test_refused_payment_is_not_tried_again_until_a_person_says_so(quoted, prolific, refusal):
    study, batch, person = quoted
    prolific.faults["pay"].append(refusal)
    with pytest.raises(PolyarmError):
        transfers.send(study, batch, batch.quote_id, "ada")
    assert (batch.delivery, prolific.paid()) == ("waiting", {})
    transfers.get_quote(study, batch)
    transfers.send(study, batch, batch.quote_id, "ada")
    assert prolific.paid() == {person.pid: 12}


def test_run_put_on_hold_leaves_an_unsent_batch_and_its_quote_is_void(quoted, prolific):
    study, batch, person = quoted
    quote = batch.quote_id
    put_on_hold(study, person.run, "ada")
    with pytest.raises(PolyarmError, match="is cancelled"):
        transfers.send(study, batch, quote, "ada")
    assert (prolific.paid(), person.run.owed_pennies) == ({}, 12)


@pytest.mark.sqlite_suffices
def test_batch_is_not_sent_with_a_run_that_was_since_held_for_speed(quoted, prolific):
    study, batch, person = quoted
    person.run.hold = "too_fast"
    db.session.commit()
    with pytest.raises(PolyarmError, match="pay on hold"):
        transfers.send(study, batch, batch.quote_id, "ada")
    assert prolific.paid() == {}


@pytest.mark.sqlite_suffices
def test_id_that_prolific_does_not_know_is_left_out_and_the_others_are_paid(site, prolific, ada):
    study = opened()
    made_up, real = (Person(site, study).go_to("finished") for _ in range(2))
    prolific.add(real)
    (batch,) = parts_of(study, False, record_batch(study, False, "ada", Delivery.WAITING))
    assert "Prolific refused (400)" in words(ada.post(page_of(study, "payments/1/parts/1/quote")))
    ada.post(page_of(study, "payments/1/parts/1/correct"), {"line": lines_of(batch)[0][0].id})
    transfers.get_quote(study, batch)
    transfers.send(study, batch, batch.quote_id, "ada")
    assert (prolific.paid(), made_up.run.hold, total_owed(study, False)) == ({real.pid: 12}, "doubted", 0)


def test_withdrawn_finisher_is_approved_and_a_lost_reply_is_no_refusal(site, prolific, ada):
    study = opened()
    leaver, returner = (Person(site, study).go_to("finished") for _ in range(2))
    prolific.add(leaver), prolific.add(returner)
    withdraw(study, leaver.run.person, "ada")
    ada.post(page_of(study, "reconcile/api"))
    prolific.submissions[returner.submission]["status"] = "RETURNED"
    prolific.faults["approve"].append("lost")
    assert "Approvals asked for: 1." in words(ada.post(page_of(study, "approve")))
    assert [each["status"] for each in prolific.submissions.values()] == ["APPROVED", "RETURNED"]


@pytest.mark.sqlite_suffices
def test_total_that_differs_from_the_ledger_is_refused(quoted, prolific):
    prolific.misreads_by = 1188
    with pytest.raises(PolyarmError, match=r"£12\.00 where the ledger has £0\.12"):
        transfers.get_quote(*quoted[:2])


@pytest.mark.sqlite_suffices
def test_only_finishers_awaiting_review_are_approved_and_the_status_shown_is_prolifics(site, prolific, ada):
    study = opened()
    people = [Person(site, study).go_to(page) for page in ("finished", "finished", "task", "finished")]
    for person, status in zip(
        people, ["AWAITING REVIEW", "TIMED-OUT", "AWAITING REVIEW", "NEWFANGLED"], strict=True
    ):
        prolific.add(person, status)
    prolific.faults.update(list=[429, 500], approve=[500])
    ada.post(page_of(study, "reconcile/api"))
    assert "Approve 1 finished submission?" in words(ada.get(page_of(study, "approve")))
    ada.post(page_of(study, "approve"))
    assert [each.run.prolific_status for each in people] == [
        "APPROVED",
        "TIMED-OUT",
        "AWAITING REVIEW",
        "NEWFANGLED",
    ]
    assert "203.0.113.9" not in str(everything_stored())


@pytest.mark.sqlite_suffices
def test_token_appears_in_no_page_and_is_not_stored(quoted, ada, monkeypatch):
    monkeypatch.setattr("tests.support.prolific.TOKEN", "another")  # the stand-in then echoes ours
    page = ada.post(page_of(quoted[0], "reconcile/api"))
    assert "Prolific refused (401)" in words(page)
    assert TOKEN not in page.text + str(everything_stored())


def test_second_bonus_of_the_same_size_is_seen_when_its_reply_is_lost(quoted, prolific, ada):
    study, batch, person = quoted
    transfers.send(study, batch, batch.quote_id, "ada")
    prolific.land()
    batch.sent_at -= LANDING
    db.session.commit()
    set_bonus(study, person.run, 24, "it froze", "ada")
    with pytest.raises(PolyarmError, match="It may have paid"):
        send_next(study, prolific, "lost")
    check = page_of(study, "payments/2/parts/1/check")
    assert f"the bonus of p0001 (submission {person.submission})" in words(ada.post(check))
    prolific.land()
    assert "Prolific shows all these bonuses as paid" in words(ada.post(check))


def test_cancelling_a_batch_that_was_partly_paid_gives_back_only_what_is_missing(site, prolific, ada):
    study = opened()
    paid, missing = people = [Person(site, study).go_to("finished") for _ in range(2)]
    for person in people:
        prolific.add(person)
    with pytest.raises(PolyarmError, match="It may have paid"):
        send_next(study, prolific, "lost")
    prolific.landing.remove((missing.submission, 12))
    prolific.land()
    parts_of(study, False, 1)[0].sent_at -= LANDING
    db.session.commit()
    assert "paid, but for p0002" in words(ada.post(page_of(study, "payments/1/parts/1/cancel")))
    send_next(study, prolific)
    assert prolific.paid() == {paid.pid: 12, missing.pid: 12}


@pytest.mark.parametrize("study_has_currency", [True, False])
@pytest.mark.sqlite_suffices
def test_pounds_are_not_paid_from_a_workspace_of_dollars(quoted, prolific, study_has_currency):
    prolific.study_has_currency = study_has_currency
    transfers.get_quote(*quoted[:2])
    prolific.currency = "USD"
    with pytest.raises(PolyarmError, match="is in GBP, and the workspace on Prolific pays in USD"):
        transfers.get_quote(*quoted[:2])


@pytest.mark.sqlite_suffices
def test_demographic_export_may_be_empty_or_slow(quoted, prolific, ada, monkeypatch):
    study, _, person = quoted
    prolific.faults["demographics"] += ["empty", "slow"]
    assert wording("could not be read") not in words(ada.post(page_of(study, "reconcile/api")))
    monkeypatch.setattr("polyarm.prolific.api.TIMEOUT_S", 0.1)  # which every other call is given
    transfers.read_their_demographics(study, "ada")
    assert (person.run.demographics["age"], prolific.calls["demographics"]) == ("31", 2)


def test_stored_batches_that_hold_equal_bonuses_of_one_person_are_not_settled_by_one_payment(
    site, prolific, ada, monkeypatch
):
    prolific.add(person := Person(site, study := opened()).go_to("finished"))
    record_batch(study, False, "ada")
    set_bonus(study, person.run, 24, "it froze", "ada")
    with monkeypatch.context() as earlier_release, pytest.raises(PolyarmError, match="It may have paid"):
        earlier_release.setattr("polyarm.study.paying.payments.waiting_bonuses", lambda *_: [])
        send_next(study, prolific, 500)
    prolific.submissions[person.submission]["bonus_payments"].append(12.0)  # the first, which was pasted
    check = page_of(study, "payments/2/parts/1/check")
    assert "an equal bonus in batch 1" in words(ada.post(check))
    ada.post(page_of(study, "payments/1/parts/1/mark/pasted"))
    assert "does not show the bonus of p0001" in words(ada.post(check))
