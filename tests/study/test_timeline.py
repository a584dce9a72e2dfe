"""Onsets, going and holding back, and BIDS events, from the requests to the export."""

import io
import json

import pandas as pd
import pytest

from polyarm.errors import PolyarmError
from polyarm.store.base import db
from polyarm.study.export.bids import bids_files, read_latents
from tests.support.people import Person
from tests.support.studies import exported, opened


def send(person, action, **timing):
    reply = person.post("trial", person.choice(action) | timing).raise_for_status().json()
    person.due = reply["next"]
    return reply


@pytest.fixture
def timed_study(site):
    """Its second outcome came late, and its third trial was a no-go."""
    study = opened("go-nogo", task={"feedback_ms": 1000, "fixation_ms": 700, "start_key": "5"})
    person = Person(site, study).go_to("task")
    assert person.due["timeline"] == {"fixation_ms": 700, "outcome_delay_ms": 500}
    send(person, [2], onset_ms=1200)
    send(person, [2], onset_ms=4900, outcome_before=[2000, False])
    assert send(person, None, onset_ms=8900, outcome_before=[2300, True])["action"] == [1]
    assert person.step("outcome", outcome=[2001, False])["page"] == "finished"
    person.step("outcome", outcome=[9, True])  # which changes nothing
    return study


def test_export_has_the_onsets_as_painted_the_late_outcome_and_the_no_go_as_a_choice(timed_study):
    trials = exported(timed_study)
    assert trials[
        ["onset_ms", "outcome_onset_ms", "fixation_ms", "go", "choice", "timed_out"]
    ].to_numpy().tolist() == [
        [1200, 3200, 700, 1, 2, 0],
        [4900, 7200, 700, 1, 2, 0],
        [8900, 10901, 700, 0, 1, 0],
    ]
    assert trials["rt_ms"].isna().tolist() == [False, False, True]
    assert trials["reward"][2] == trials["draw_1"][2]
    assert exported(timed_study, "events").query("kind == 'late'")[["trial", "ms"]].to_numpy().tolist() == [
        [2, 2300]
    ]


def test_bids_events_are_in_seconds_with_the_latents_beside_them(timed_study):
    latents = read_latents(
        "participant,model,block,trial,prediction_error\np0001,rw+side,1,2,-0.25\n", "l.csv"
    )
    db.session.rollback()
    files = {name: b"".join(parts) for name, parts in bids_files(timed_study, False, latents).items()}
    task = timed_study.name.replace("-", "")
    content = files[f"sub-p0001/func/sub-p0001_task-{task}_run-01_events.tsv"]
    events = pd.read_csv(io.BytesIO(content), sep="\t", na_values=["n/a"], keep_default_na=False)
    assert list(events)[:3] == ["onset", "duration", "trial_type"]
    assert events["onset"].tolist() == [1.2, 3.2, 4.9, 7.2, 8.9, 10.901]
    assert events["duration"].tolist() == [1.5, 1] * 3
    assert events["rw_side_prediction_error"].fillna(0).tolist() == [0, 0, -0.25, -0.25, 0, 0]
    sidecar = json.loads(files[f"task-{task}_events.json"])
    assert (sidecar.pop("TaskName"), list(sidecar)) == (task, list(events))
    assert [sidecar[name]["Units"] for name in ("onset", "duration", "fixation_ms")] == ["s", "s", "ms"]
    with pytest.raises(PolyarmError, match=r"fits\.csv is not a latents"):
        read_latents("participant,model,alpha\np0001,rw,0.3\n", "fits.csv")


def test_criterion_counts_on_through_a_block_that_carries_on_and_a_repeat_shows_the_same(site):
    rules = {"probabilities": [1, 0], "reverse_after_correct": 3, "feedback": "all", "carry_on": True}
    types = {"stable": rules, "volatile": rules | {"reverse_every": 0}}
    study = opened("reversal", task={"trials": 2, "block_types": types})
    person = Person(site, study).go_to("task")
    first = person.play([1])["shown"]
    best = [1 if first["1"] else 2]
    rewards = [person.play(best)["reward"] for _ in range(2)]
    last = person.choice(best)
    replies = [person.post("trial", last).json() for _ in range(2)]
    assert replies[0] == replies[1]
    assert [*rewards, replies[0]["reward"]] == [1, 1, 0 if best == [1] else 1]
    assert exported(study)["carry_on"].tolist() == [0, 0, 1, 1]


def test_loss_is_told_only_with_the_outcome_and_variables_never_reach_a_participant(site):
    table = b"trial,draw_1,draw_2,loss_1,loss_2,mood\n1,100,50,250,0,gloomy\n2,100,50,0,50,merry\n"
    study = opened("scheduled", files={"schedule.csv": table})
    person = Person(site, study).go_to("task")
    assert not any(secret in str(person.due) for secret in ("gloomy", "250"))
    reply = person.play([1])
    assert (reply["reward"], reply["loss"], "merry" in str(reply)) == (-150, 250, False)
    assert exported(study)[["reward", "loss", "mood"]].to_numpy().tolist() == [[-150, 250, "gloomy"]]


@pytest.mark.sqlite_suffices
@pytest.mark.parametrize(
    ("actions", "was_away", "excluded"),
    [
        ([None] * 3, False, "low_effort"),
        ([None, None, [2]], True, "timeouts"),
        ([None, None, [2]], False, ""),
    ],
)
def test_go_no_go_run_that_never_pressed_or_was_mostly_away_is_excluded(site, actions, was_away, excluded):
    person = Person(site, opened("go-nogo")).go_to("task")
    for action in actions:
        send(person, action, was_away=was_away)
    assert exported(person.study, "participants")["excluded"].fillna("").tolist() == [excluded]


def test_outcome_is_offered_again_until_a_browser_confirms_it_and_is_only_then_exported_as_seen(site):
    person = Person(site, opened("two-pictures", task={"trials": 2})).go_to("task")
    assert "unconfirmed" not in person.view
    for outcome in None, [900, False]:
        reward = send(person, [1], onset_ms=10, outcome_before=outcome)["reward"]
        assert person.open_tab().json()["unconfirmed"]["outcome"]["reward"] == reward
    assert exported(person.study)["outcome_seen"].fillna(0).tolist() == [1, 0]
    assert "unconfirmed" not in person.step("outcome", outcome=[None, True])
    assert exported(person.study)["outcome_seen"].tolist() == [1, 1]
