import tomllib

import pytest

from polyarm.design import editing
from polyarm.design.loading import DesignError, files_of, parse_design
from polyarm.design.presets import preset_names, preset_source
from polyarm.design.wording import Wording
from tests.support.studies import QUESTIONS, study_file


def submitted(source, typed=(), buttons=(), condition="", preset="reversal"):
    """The study file after a form was shown, buttons were pressed, and some controls were changed."""
    design = parse_design(source, files=files_of(preset))
    root = editing.settings_of(design.under(condition))
    entries = editing.entries_of(root, design.under(condition).model_dump())
    for button in buttons:
        entries = editing.rearranged(root, entries, button)
    return editing.edited(source, design, root, entries | dict(typed), condition)


@pytest.mark.parametrize("preset", preset_names())
def test_form_that_is_saved_untouched_changes_nothing(preset):
    assert submitted(source := preset_source(preset), preset=preset) == source


@pytest.mark.parametrize("preset", preset_names())
def test_every_label_is_given_by_the_schema(preset):
    def unlabelled(setting):
        for part in setting.parts if setting.name not in ("words", "texts") else ():
            yield from [part.name] * (
                "_" in part.name and part.label == part.name.replace("_", " ").capitalize()
            )
            yield from unlabelled(part)

    design = parse_design(preset_source(preset), files=files_of(preset))
    assert set(unlabelled(editing.settings_of(design))) <= {"block_types", "practice_trials", "forced_trials"}


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [("0.7, 0.3", [0.7, 0.3]), ("0.7,0.3", [0.7, 0.3]), ("[0.7 0.3]", [0.7, 0.3]), ("0,7; 0,3", [0.7, 0.3])],
)
def test_list_of_numbers_is_read_as_people_type_it(typed, numbers):
    source = submitted(preset_source("reversal"), {"task.block_types.0.probabilities": typed})
    assert parse_design(source).task.block_types["stable"]["probabilities"] == numbers
    assert "# Everyone plays one block of each type" in source


def test_list_that_could_be_read_two_ways_is_refused():
    with pytest.raises(DesignError, match="3,5 1,5"):
        parse_design(submitted(preset_source("combinatorial"), {"task.means": "3,5 1,5"}))


def test_pasted_consent_keeps_its_line_breaks_through_a_second_edit():
    pasted = "Dr Ada\nRoom 4\n\n\tYou may stop.\n- at any time\n- for any reason"
    design = parse_design(source := submitted(preset_source("reversal"), {"consent": pasted}))
    assert Wording(design).passage(design.consent).replace("\n", "") == (
        "<p>Dr Ada<br />Room 4</p><p>You may stop.</p><ul><li>at any time</li><li>for any reason</li></ul>"
    )
    shown = editing.entries_of(editing.settings_of(design), design.model_dump())["consent"]
    assert parse_design(
        submitted(source, {"consent": shown.replace("4", "5")})
    ).consent == design.consent.replace("4", "5")


def test_items_are_added_moved_and_removed():
    typed = {
        "questions.3.name": "age",
        "questions.3.kind": "number",
        "questions.3.text": "Age?",
        "questions.3.expected": "3",
    }
    source = submitted(
        study_file(questions=QUESTIONS), typed, ["up questions.1", "remove questions.2", "add questions"]
    )
    questions = parse_design(source).questions
    assert [(each.name, each.expected) for each in questions] == [
        ("hand", []),
        ("attention", [1]),
        ("strategy", []),
        ("age", [3]),
    ]


def test_block_types_are_renamed_and_put_in_order():
    source = submitted(
        preset_source("reversal"), {"task.block_types.1.@name": "calm"}, ["up task.block_types.1"]
    )
    types = parse_design(source).task.block_types
    assert [(name, each["probabilities"]) for name, each in types.items()] == [
        ("volatile", [0.2, 0.8]),
        ("calm", [0.75, 0.25]),
    ]


def test_condition_holds_only_what_differs_and_keeps_it_when_renamed():
    names = {"conditions.0.@name": "slow", "conditions.1.@name": "fast"}
    source = submitted(preset_source("reversal"), names, ["add conditions"] * 2)
    source = submitted(source, {"task.block_types.1.reverse_every": "10", "task.win": "5"}, condition="fast")
    source = submitted(
        submitted(source, {"task.win": "1"}, condition="fast"), {"conditions.1.@name": "quick"}
    )
    assert tomllib.loads(source)["conditions"] == {
        "slow": {},
        "quick": {"task": {"block_types": {"volatile": {"reverse_every": 10}}}},
    }


def test_section_that_the_file_leaves_to_the_preset_is_written_whole():
    design = parse_design(
        submitted('[task]\nkind = "restless"', {"pay.base": "9", "texts.next": "Weiter", "title": "T"})
    )
    usual = parse_design('[task]\nkind = "restless"')
    assert (design.title, design.texts["next"], design.pay) == (
        "T",
        "Weiter",
        usual.pay.model_copy(update={"base": 9}),
    )


def test_mistake_names_the_control_and_the_line():
    source = submitted(
        preset_source("reversal"), {"comprehension.questions.1.correct": "x", "task.time_limit_s": "-1"}
    )
    with pytest.raises(DesignError) as refusal:
        parse_design(source)
    root, lines = editing.settings_of(parse_design(preset_source("reversal"))), source.split("\n")
    worded = [editing.in_words(mistake, root, {}) for mistake in refusal.value.mistakes]
    assert [each.key for each in worded] == ["task.time_limit_s", "comprehension.questions.1.correct"]
    assert worded[0].text.startswith("“Time limit, in seconds” is -1; give a number of at least 0")
    assert [lines[editing.line_of(each, source) - 1].split()[:3] for each in refusal.value.mistakes] == [
        ["time_limit_s", "=", "-1"],
        ["correct", "=", '"x"'],
    ]


def test_item_that_only_moves_keeps_what_a_form_cannot_show():
    scale = {"name": "mood", "kind": "scale", "text": "Mood?", "options": ["Low", "", "High"]}
    for button in "up questions.1", "remove questions.0":
        design = parse_design(submitted(study_file(questions=[QUESTIONS[1], scale]), buttons=[button]))
        assert design.questions[0].options == scale["options"]


def test_what_a_condition_changes_in_a_block_type_is_renamed_and_removed_with_it():
    conditions = {"slow": {}, "fast": {"task": {"block_types": {"volatile": {"reverse_every": 10}}}}}
    source = study_file("reversal", conditions=conditions)
    types = parse_design(submitted(source, {"task.block_types.1.@name": "changing"})).tasks["fast"].types
    assert {name: each.reverse_every for name, each in types.items()} == {"stable": 0, "changing": 10}
    removed = parse_design(submitted(source, buttons=["remove task.block_types.1"]))
    assert list(removed.tasks["fast"].types) == ["stable"]
    with pytest.raises(DesignError, match="cannot change the order"):
        submitted(source, buttons=["up task.block_types.1"], condition="fast")


def test_question_on_two_lines_keeps_its_words_apart_in_a_one_line_control():
    design = parse_design(study_file(questions=[QUESTIONS[0] | {"text": "To show that you read,\nagree."}]))
    entries = editing.entries_of(editing.settings_of(design), design.model_dump())
    assert entries["questions.0.text"] == "To show that you read, agree."
