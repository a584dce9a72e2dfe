import pytest
from babel import Locale

from polyarm.design.loading import DesignError, parse_design
from polyarm.design.numbers import read_number
from polyarm.design.questions import Question, Questionnaire
from polyarm.design.wording import Wording
from tests.support.studies import study_file


@pytest.mark.parametrize(
    ("language", "typed", "number"),
    [
        ("en", "2,5", 2.5),
        ("de", "2.5", 2.5),
        ("de", "1.000", 1000),
        ("en", "1,000", 1000),
        ("en", "1.125", 1.125),
        ("de", "1,125", 1.125),
        ("en", "0,125", 0.125),
        ("en", "1.000.000", 1_000_000),
        ("en", "1.234,5", 1234.5),
        ("de", "1,234.5", 1234.5),
        ("fr", "12\u202f000,5", 12000.5),
        ("en", " −3 ", -3),
        ("en", ".5", 0.5),
        ("ar", "\u0662\u066b\u0665", 2.5),
    ],
)
def test_number_is_read_as_it_was_meant(language, typed, number):
    assert read_number(typed, Locale(language)) == number


@pytest.mark.parametrize(
    "typed", ["1.000", "2.500", "1,2,3", "1 2", "1e3", "nan", "1_0", "7h", "-", "1,000,5"]
)
def test_number_that_is_in_doubt_is_asked_for_again(typed):
    with pytest.raises(ValueError, match=typed):
        read_number(typed, Locale("en"))


def test_attention_item_accepts_any_of_several_answers():
    item = Question(name="a", kind="scale", text="I have never slept.", options=list("abcd"), expected=[1, 2])
    assert [item.is_failed_by(answer) for answer in (1, 2, 3, None)] == [False, False, True, True]


@pytest.mark.parametrize(
    ("settings", "score"), [({}, 4 + 3 + 1), ({"lowest_score": 0}, 3 + 2 + 0), ({"score": "mean"}, 8 / 3)]
)
def test_questionnaire_scores_reversed_items_from_the_other_end(settings, score):
    worry = Questionnaire(name="w", options=list("abcd"), items=list("xyz"), reversed=[2, 3], **settings)
    assert worry.scored({"w_1": 4, "w_2": 2, "w_3": 4}, [1, 2, 3]) == pytest.approx(score)
    assert worry.scored({"w_1": 4, "w_2": None, "w_3": 4}, [1, 2, 3]) is None


def test_questionnaire_cannot_reverse_an_item_that_it_lacks():
    worry = {"name": "worry", "options": ["No", "Yes"], "items": ["I worry."], "reversed": [2]}
    with pytest.raises(DesignError, match=r"questionnaires\[1\] has 2 in reversed"):
        parse_design(study_file(questionnaires=[worry]))


@pytest.mark.parametrize(
    ("language", "blocks", "text", "read"),
    [
        ("en", 1, "{blocks} {blocks:game|games}", "1 game"),
        ("en", 2, "{blocks} {blocks:game|games}", "2 games"),
        ("pl", 3, "{blocks} {blocks:gra|gry|gier}", "3 gry"),
        ("pl", 5, "{blocks} {blocks:gra|gry|gier}", "5 gier"),
    ],
)
def test_word_agrees_with_its_number(language, blocks, text, read):
    assert Wording(parse_design(study_file(language=language, task={"blocks": blocks}))).line(text) == read


@pytest.mark.parametrize("preset", ["combinatorial", "restless"])
def test_presets_speak_of_one_game(preset):
    design = parse_design(study_file(preset))
    assert "play 1 game of 3 rounds.</p>" in "".join(
        Wording(design).passage(page.text) for page in design.instructions
    )
