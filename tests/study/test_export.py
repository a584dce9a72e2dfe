import codecs
import csv
import io
import re
import time
from datetime import UTC, datetime
from decimal import Decimal

import frictionless
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyarm.cli.output import write_files
from polyarm.design.loading import load_design
from polyarm.study.export import export_files
from polyarm.study.export.table import ExportedTable
from polyarm.study.managing.exclusion import overrule
from polyarm.study.paying.reconciliation import read_demographics, reconcile
from polyarm.tasks.combinatorial.rules import Combinatorial
from polyarm.tasks.record import Column
from tests.support.people import Person
from tests.support.prolific import demographic_export, demographic_row
from tests.support.studies import QUESTIONS, exported, opened


def finish(site, study, strategy):
    person = Person(site, study).go_to("questions")
    person.step("questions", entered={"attention": "1", "hand": "2", "hours": "7", "strategy": strategy})
    return person


@pytest.mark.parametrize("preset", ["combinatorial", "contextual-low-noise", "restless"])
@pytest.mark.parametrize("for_publication", [False, True])
def test_codebook_is_valid_and_describes_every_column(site, tmp_path, preset, for_publication):
    study = opened(preset, questions=QUESTIONS, task={"test_trials": 2} if "contextual" in preset else {})
    finish(site, study, 'a, "b"\nc'), finish(site, study, ""), Person(site, study).go_to("task").open_tab()
    write_files(tmp_path, export_files(study, False, for_publication))
    report = frictionless.validate(tmp_path / "datapackage.json")
    assert report.valid, report.flatten(["type", "message"])
    assert len(report.tasks) == 3
    assert load_design(tmp_path / "study.toml").task.trials == 3


def test_any_language_survives_and_no_answer_is_a_formula(site):
    study, answers = (
        opened(questions=QUESTIONS),
        ["随机选择 🎲 наугад", '=HYPERLINK("x")', "@SUM(A1)", "-1+2"],
    )
    for answer in answers:
        finish(site, study, answer)
    assert b"".join(export_files(study, False)["participants.csv"]).startswith(codecs.BOM_UTF8)  # for Excel
    assert exported(study, "participants")["answer_strategy"].tolist() == [
        answers[0],
        *(f"'{each}" for each in answers[1:]),
    ]


def test_export_for_publication_identifies_nobody(site):
    person = finish(site, study := opened(questions=QUESTIONS), "I live in Quito")
    reconcile(
        study, False, read_demographics(demographic_export(demographic_row(person)), "export.csv"), "ada"
    )
    overrule(study, person.run, "excluded", "my cousin", "ada")

    def found(for_publication):
        text = b"".join(
            chunk for file in export_files(study, False, for_publication).values() for chunk in file
        ).decode()
        return [
            each
            for each in ("[0-9a-f]{24}", "Quito", "Female", "cousin", r"\d\d:\d\d:\d\d", "DONE1234")
            if re.search(each, text)
        ]

    assert len(found(for_publication=False)) == 6
    assert found(for_publication=True) == []


def test_low_effort_is_excluded_unless_overruled(site):
    person = Person(site, study := opened()).go_to("task")
    while person.due:
        person.play([arm for arm, on in enumerate(person.due["offer"]["initial"], 1) if on])
    assert set(exported(study)["excluded"]) == {"low_effort"}
    overrule(study, person.run, "included", "a motor impairment", "ada")
    assert exported(study)["excluded"].isna().all()


def test_times_are_utc_under_any_zone(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Pacific/Chatham")
        time.tzset()
        person = Person(site, opened()).go_to("finished")
        ended_at = pd.Timestamp(exported(person.study, "participants")["ended_at"][0])
    time.tzset()
    assert abs((datetime.now(UTC) - ended_at).total_seconds()) < 600


def test_edit_of_a_tasks_code_changes_no_trial_that_was_played(site, monkeypatch):
    study = Person(site, opened()).go_to("finished").study
    before = exported(study)
    monkeypatch.setattr(Combinatorial, "cells", lambda *_: {"default_value": -1})
    monkeypatch.setattr(Combinatorial, "columns", lambda _: [Column("default_value", "integer", "")])
    assert exported(study)["default_value"].tolist() == [50, 40, 30]
    pd.testing.assert_frame_equal(exported(study), before)


def test_trial_that_was_reloaded_has_no_response_time(site):
    person = Person(site, opened()).go_to("task")
    person.play([]), person.open_tab(), person.play([]), person.play([])
    assert exported(person.study)["rt_ms"].fillna(-1).tolist() == [500, -1, 500]


TEXTS = st.text("ab ,\"\r\n'é😀").filter(lambda text: not text.startswith("\r"))


@given(st.lists(st.tuples(TEXTS, st.floats(allow_nan=False, allow_infinity=False) | st.none()), max_size=20))
def test_any_text_and_number_are_read_back_as_they_were(rows):
    columns = [Column("said", "string", ""), Column("number", "number", "")]
    table = ExportedTable("", "", columns, [{"said": said, "number": number} for said, number in rows])
    _, *read = csv.reader(io.StringIO(b"".join(table.csv()).decode(), newline=""))
    assert [(said, float(number) if number else None) for said, number in read] == rows


def test_money_keeps_its_pennies_beside_an_equal_whole_number():
    amounts = [1, Decimal("1.00"), 1.0, Decimal("1.50")]
    table = ExportedTable("", "", [Column("bonus", "number", "")], [{"bonus": each} for each in amounts])
    assert b"".join(table.csv()).split() == [b"bonus", b"1", b"1.00", b"1", b"1.50"]


def test_heading_does_not_reach_a_spreadsheet_as_a_formula():
    table = ExportedTable("trials", "", [Column("=1+1", "number", "A plugin's")], [{"=1+1": 2}])
    assert b"".join(table.csv()).split() == [b"'=1+1", b"2"]
