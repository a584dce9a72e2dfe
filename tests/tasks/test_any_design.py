"""Any design is refused with a reason, or plays alike everywhere and as its texts say."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import select

from polyarm.analysis.report.designs.task_in_words import task_in_words
from polyarm.analysis.simulation import play_run
from polyarm.design.loading import DesignError
from polyarm.design.wording import Wording
from polyarm.learners import find_learner
from polyarm.store.base import db
from polyarm.store.runs import Deal
from polyarm.tables.trial_table import played_columns
from polyarm.tasks.steps import as_trials, place_of
from polyarm.tasks.task import ScheduledTrial
from tests.support import true_of_a_table as truth
from tests.support.people import Person
from tests.support.random_designs import pick, random_design
from tests.support.studies import exported, opened

DESIGNS, BATCHES = 200, 4
PLAYERS = {
    "rw": {"alpha": 0.6, "beta": 3, "q0": 0},
    "rw+race": {"alpha": 0.6, "beta": 0.05, "q0": 0, "urgency": 0.4, "boundary": 1.5, "non_decision": 0.3},
}


def simulated(task, run, rng):
    """A learner's table on the run's own schedule. With a time limit, a race is at times too slow."""
    deals = select(Deal.block, Deal.trial, Deal.draws).filter_by(schedule_id=run.schedule_id)
    steps = [ScheduledTrial(*row) for row in db.session.execute(deals.order_by(Deal.position))]
    played = [step for step in steps if step.block]
    begun = np.cumsum([not place_of(step) for step in played]) - 1
    placed = {
        int(trial) * task.steps + place_of(step): step for trial, step in zip(begun, played, strict=True)
    }
    name = pick(rng, *PLAYERS) if task.time_limit_s and task.choice_rule == "one" else "rw"
    learner = find_learner(name)
    values = dict.fromkeys(learner.declared, 0.0) | PLAYERS[name]
    with patch("polyarm.tasks.stepping.in_steps", lambda *_: placed):  # so that the same trials are rated
        return play_run(task, as_trials(steps), learner, values, rng)


def answer_of(row, due):
    """As a browser sends it: a no-go is no response."""
    if name := due.get("rating"):
        return float(row[name])
    if row["timed_out"] or row.get("go") == 0:
        return None
    chosen = [int(name[7:]) for name, value in row.items() if name.startswith("chosen_") and value == 1]
    return [int(row["second_choice" if due.get("step") else "choice"])] if "choice" in row else chosen


def check_waiting_never_pays(rows, has_decks):
    """Where the means are only what was drawn, an arm is worth its average in the block."""
    rows = rows.assign(context=rows.get("context", "")).fillna({"context": ""})
    is_luck = not has_decks and (rows["mean_1"].isna().all() or "loss_1" in rows)
    for _, block in rows.groupby(["block", "context"]):
        missed = block["reward"][block["timed_out"] == 1]
        worst = np.nanmin(truth.of_offered(block, "draw" if is_luck else "mean"), axis=1)
        if is_luck:
            paid = pd.DataFrame({"arm": block.filter(like="offered_").to_numpy().ravel()})
            averages = paid.assign(draw=truth.of_offered(block, "draw").ravel()).groupby("arm")["draw"].mean()
            worst = np.full(len(block), averages.min() if "loss" not in block else averages.max())
        assert not (missed > pd.Series(worst, block.index)[missed.index] + 1e-6).any()


def check_design(site, seed):
    """Return whether it was accepted."""
    rng = np.random.default_rng(seed)
    preset, changes, files = random_design(rng)
    try:
        study = opened(preset, files, task=changes, pay={"starting_points": pick(rng, 0, 40)})
    except DesignError as error:
        assert all(mistake.startswith("task") and len(mistake) < 250 for mistake in error.mistakes)
        assert all(";" in mistake for mistake in error.mistakes), "It names no cure."
        return False
    person, practised = Person(site, study).go_to("instructions"), 0
    design, task = person.design, person.design.task
    person.step("instructions")
    while person.view["page"] == "practice":
        practised += not person.due.get("step")
        person.play(person.usual_action())
    expected = simulated(task, person.go_to("task").run, rng)
    for row in expected.to_dict("records"):
        assert (person.due["block"], person.due["trial"]) == (row["block"], row["trial"])
        person.play(answer_of(row, person.due))
        while person.due and person.due.get("step"):
            person.play(answer_of(row, person.due))
    assert person.view["page"] == "finished"

    rows = exported(study)
    columns = [name for name in played_columns(task) if not name.endswith("_rt_ms")]
    pd.testing.assert_frame_equal(
        *(table.reindex(columns=columns).astype(object).fillna("") for table in (rows, expected)),
        check_dtype=False,
    )
    if task.kind == "states":
        truth.no_number_in(truth.check_states(truth.check_procedure(task_in_words(task), rows, task), rows))
    if task.kind == "bandit":
        check_waiting_never_pays(rows, task.decks)
        wording = Wording(design)
        texts = [*(page.text for page in design.instruction_pages), design.texts["practice_intro"]]
        told = " ".join(" ".join(map(wording.fill, texts)).split())
        truth.check_instructions(told, rows, practised, design.pay, task.time_limit_s)
        assert not task.show_money or " point" not in told
        methods = truth.check_procedure(task_in_words(task), rows, task)
        truth.no_number_in((truth.check_schedule if task.schedule else truth.check_blocks)(methods, rows))
    return True


@pytest.mark.sqlite_suffices
@pytest.mark.parametrize(
    "batch", [0, *(pytest.param(batch, marks=pytest.mark.slow) for batch in range(1, BATCHES))]
)
def test_design_is_refused_or_plays_as_it_says_on_the_server_and_in_the_simulator(site, batch):
    accepted = []
    for seed in range(batch, DESIGNS, BATCHES):
        try:
            accepted.append(check_design(site, seed))
        except Exception as error:
            error.add_note(f"With seed {seed}: {random_design(np.random.default_rng(seed))}")
            raise
    assert 0.5 < np.mean(accepted) < 1
