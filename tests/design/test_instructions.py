"""What participants are told is true of the design, and never empty."""

import re

import pytest

from polyarm.design import editing
from polyarm.design.assets import read_asset
from polyarm.design.loading import DesignError, files_of, load_design, parse_design
from polyarm.design.presets import preset_names
from polyarm.design.wording import Wording
from tests.support.studies import study_file
from tests.support.wording import wording


def design_of(preset, schedule="", **changes):
    if schedule:
        changes["task"] = changes.get("task", {}) | {"schedule": "mine.csv"}
    files = (lambda name: read_asset(name, schedule.encode())) if schedule else files_of(preset)
    return parse_design(study_file(preset, **changes), files=files)


def told(design):
    return " ".join(Wording(design).fill(page.text) for page in design.instruction_pages)


def means(*rows):
    return "trial,mean_1,mean_2\n" + "".join(f"{trial},{row}\n" for trial, row in enumerate(rows, 1))


STEADY, SWAPS, DRIFTS = "does not change", "changes without warning", "drifts up and down"


@pytest.mark.parametrize(
    ("schedule", "true"),
    [
        (means(*["0.8,0.2"] * 4), [STEADY]),
        (means("0.8,0.2", "0.8,0.2", "0.2,0.8", "0.2,0.8"), [SWAPS]),
        (means("0.8,0.2", "0.7,0.3", "0.6,0.2", "0.7,0.1"), [DRIFTS]),
        ("trial,draw_1,draw_2\n1,3,-1\n2,2,1\n", ["take points away"]),
        ("trial,mean_1,mean_2,phase\n1,0.8,0.2,\n2,0.8,0.2,test\n", [STEADY, "you will not see"]),
    ],
)
def test_presets_instructions_follow_a_schedule(schedule, true):
    text = told(design_of("pairs", schedule))
    claims = STEADY, SWAPS, DRIFTS, "take points away", "you will not see", "60 rounds", "take turns"
    assert [claim for claim in claims if claim in text] == true


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_mentions_starting_points_if_there_are_any(preset):
    assert wording("You start with") not in told(design_of(preset, pay={"starting_points": 0}))
    assert "You start with **60**" in told(design_of(preset, pay={"starting_points": 60}))


def test_what_only_one_block_type_has_is_told_and_can_be_asked_for():
    types = {"volatile": {"win": 0, "lose": -1, "test_trials": 6}}
    assert "take points away" in told(design_of("reversal", task={"block_types": types}))
    assert "take points away" not in told(design_of("reversal"))
    for fact in "any_test", "test_trials":
        pages = [{"text": "{test_trials} more", "only_if": fact}]
        assert told(design_of("reversal", task={"block_types": types}, instructions=pages)) == "6 more"


@pytest.mark.parametrize("preset", preset_names())
def test_only_with_offers_a_few_facts(preset):
    menu = editing.settings_of(design_of(preset)).part("instructions").part("only_if").options
    assert "time_limit_s" in menu and not {"yoked", "seed", "feedback_ms"} & set(menu) and len(menu) <= 28
    assert not [label for label in menu.values() if "_" in label]


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"texts": {"agree": " "}}, "texts.agree"),
        ({"words": {"confirm": ""}}, "words.confirm"),
        ({"instructions": [{"text": "One"}, {"text": ""}]}, r"instructions\[2\].text"),
        ({"questions": [{"name": "why", "kind": "text", "text": ""}]}, r"questions\[1\].text"),
        ({"comprehension": {"questions": [{"text": "?", "options": ["a", ""], "correct": 1}]}}, "options"),
        ({"conditions": {"told": {"texts": {"next": ""}}}}, "conditions.told.texts.next"),
    ],
)
def test_empty_button_or_page_is_not_saved(changes, key):
    with pytest.raises(DesignError, match=f"{key} is empty"):
        design_of("combinatorial", **changes)


def test_condition_cannot_change_a_page_that_is_not_there():
    with pytest.raises(DesignError, match=r"conditions\.told\.instructions\.2 is not one .* from 1 to 1"):
        design_of(
            "restless",
            instructions=[{"text": "One"}],
            conditions={"told": {"instructions": {"2": {"text": "Two"}}}},
        )


@pytest.mark.parametrize(
    ("preset", "schedule", "task", "message"),
    [
        (
            "pairs",
            "trial,left,right,mean_1,mean_2,mean_3,mean_4\n1,1,2,1,0,1,0\n2,4,3,1,0,1,0\n",
            {},
            "left and right seem",
        ),
        ("scheduled", means("0.8,0.2"), {}, "look like chances to win"),
        ("pairs", means("0.8,0.2"), {"win": 10}, "chance of 2 to 8%"),
    ],
)
def test_schedule_that_would_be_misread_is_not_saved(preset, schedule, task, message):
    with pytest.raises(DesignError, match=message):
        design_of(preset, schedule, task=task)


@pytest.mark.parametrize("preset", preset_names())
def test_with_money_no_text_speaks_of_points_and_no_total_passes_the_cap(preset):
    design = design_of(preset, task={"show_money": True}, pay={"starting_points": 60, "bonus_max": 1})
    wording = Wording(design)
    asked = [text for each in design.check_questions for text in (each.text, *each.options)]
    text = " ".join([told(design), *map(wording.fill, [*asked, design.texts["task_intro"]])])
    assert not re.search(r"\b(points?|gems|many money|\d money|money count\b)\b", text)
    assert "You start with **£0.06**, which counts" in text
    assert "You collected £1.00." in wording.say("finished", total=5000, bonus="£1.00")
    assert "You collected £0.00." in wording.say("finished", total=-40, bonus="£0.00")


@pytest.mark.parametrize("language", ["en", "fr", "ja"])
@pytest.mark.parametrize(("practice_trials", "word"), [(0, "without"), (1, "with"), (5, "with")])
def test_yes_or_no_picks_its_word_whatever_the_plurals_of_the_language(language, practice_trials, word):
    design = design_of("two-pictures", language=language, task={"practice_trials": practice_trials})
    assert Wording(design).fill("{any_practice:with|without}") == word
    assert ("in the practice" in told(design)) == bool(practice_trials)


@pytest.mark.parametrize(("parameter", "named"), [("", "anonymous code"), ("id", "Participant ID")])
def test_consent_names_an_id_only_if_one_is_recorded(parameter, named):
    design = design_of("two-pictures", enrolment={"source": "link", "id_parameter": parameter})
    assert f"and your {named}." in Wording(design).fill(load_design("two-pictures").consent)


@pytest.mark.parametrize(
    ("task", "shown"), [({"win": 100}, 100), ({"win": 0, "lose": -1}, 0), ({"feedback": "none"}, None)]
)
def test_picture_shows_a_reward_that_the_task_pays(task, shown):
    design = design_of("two-pictures", task=task | {"lose": task.get("lose", -200), "trials": 20})
    assert design.instruction_pages[0].picture.drawn_in(design.task)["reward"] == shown


@pytest.mark.parametrize(
    ("preset", "announced"),
    [
        ("volatility", "play 1 game, with 180 rounds in all.\n"),
        ("valence", "play 2 games, with 304 rounds in all. Each game starts afresh."),
        ("pairs", "play 1 game, with up to 450 rounds"),
    ],
)
def test_games_are_counted_as_participants_meet_them(preset, announced):
    assert announced in told(load_design(preset))
