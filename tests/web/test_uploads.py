"""Fit a file, without a browser. A reading is done in this process, and no fit runs."""

import html
import re

import pandas as pd
import pytest
from sqlalchemy import select

from polyarm.jobs import queue, reading
from polyarm.jobs.recipes import declaration_of, recipe
from polyarm.store.base import db
from polyarm.store.jobs import Job
from tests.support.people import words
from tests.support.wording import wording

pytestmark = pytest.mark.sqlite_suffices

ROWS = range(60)
TRIALS = pd.DataFrame(
    {
        "subject": [f"s{row // 20}" for row in ROWS],
        "Response": [1 + row % 3 % 2 for row in ROWS],
        "other": [1 + row % 2 for row in ROWS],
        "reward": [row % 2 for row in ROWS],
        "Practice": ["true" if row % 20 < 4 else "false" for row in ROWS],
    }
)
PLAIN = TRIALS[["subject", "Response", "reward"]].rename(columns={"Response": "choice"})


@pytest.fixture(autouse=True)
def no_processes(monkeypatch):
    idle = type("Idle", (), {"Popen": lambda *_, **__: None, "DEVNULL": 0})
    monkeypatch.setattr("polyarm.jobs.queue.subprocess", idle)


def latest():
    db.session.rollback()
    return db.session.scalars(select(Job).order_by(Job.id.desc())).first()


def read(ada):
    """Do the reading that has been started, and give its address and page."""
    job = latest()
    path = f"/admin/uploads/{job.options['upload']}?reading={job.id}"
    queue.end_job(job.id, "done", *reading.read(job, lambda *_: None))
    return path, ada.get(path)


def upload(ada, table):
    ada.post("/admin/uploads", files={"file": ("t.csv", table.to_csv(index=False).encode())})
    return read(ada)


def ticked(page):
    return dict(re.findall(r'name="(doubt-\d+)" value="(\d+)" checked', page.text))


def test_doubts_are_shown_together_and_their_answers_end_them(ada):
    path, page = upload(ada, TRIALS)
    assert "2 questions about the table" in words(page)
    assert "Leave out rows: Practice is true" in words(page)
    assert ticked(page) == {"doubt-1": "0"}  # only its name speaks for the column of choices
    ada.post(path, ticked(page) | {"doubt-0": "0"})
    _, page = read(ada)
    assert "48 trials scored" in words(page)
    assert wording("about the table") not in words(page)


def test_doubt_can_be_overruled_and_a_menu_counts_for_more_than_a_tick(ada):
    path, _ = upload(ada, TRIALS)
    ada.post(path, {"doubt-0": "0", "doubt-1": "1", "column-choice": "other"})
    assert "60 trials scored" in words(read(ada)[1])
    assert declaration_of(latest()).columns == {"choice": "other"}


def test_answers_from_a_stale_page_are_to_the_doubts_that_it_showed(ada):
    path, page = upload(ada, TRIALS)
    ada.post(path, {"column-choice": "other"})
    assert "One question" in words(read(ada)[1])
    ada.post(path, ticked(page) | {"doubt-0": "0"})
    assert declaration_of(latest()).keywords() == {
        "columns": {"choice": "Response"},
        "drop": {"Practice": ["true"]},
    }


def test_scores_are_added_replaced_and_dropped_and_a_result_keeps_its_own(ada):
    path, _ = upload(ada, PLAIN)
    ada.post(path, files={"covariates": ("s.csv", b"code,worry\nS0,1\ns1,5\nx,2\n")})
    path, page = read(ada)
    assert "say which holds the IDs with “Its column of IDs”" in html.unescape(words(page))
    ada.post(path, {"id_column": "code"})
    first, page = read(ada)
    assert "has a row for 2 of 3, and none for s2" in words(page)

    ada.post(first, {"id_column": "code"}, files={"covariates": ("s.csv", b"ID,mood\ns0,1\ns1,5\ns2,2\n")})
    path, page = read(ada)
    assert 'value="mood"' in page.text and 'value="worry"' not in page.text
    ada.post(path, {"drop-scores": ""})
    assert 'value="mood"' not in read(ada)[1].text

    ada.post(first, {"id_column": "code", "fit": "", "models": "rw", "effects": "worry"})
    assert "--id-column code" in recipe(latest()).command
    assert reading.scores_file(latest()) == (b"code,worry\nS0,1\ns1,5\nx,2\n", "s.csv")
    assert reading.selection_of(latest(), declaration_of(latest())).histories


def test_text_of_a_file_stays_text_in_a_question(ada):
    _, page = upload(ada, TRIALS.rename(columns={"Response": "<b>response</b>"}))
    assert "&lt;b&gt;response" in page.text and "<b>response" not in page.text
