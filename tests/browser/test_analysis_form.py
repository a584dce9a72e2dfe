"""The form of a fit hides nothing: its summary, the card, the command and the Methods say the same."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from polyarm.bots import rehearse
from polyarm.design.presets import preset_names
from polyarm.jobs import analyses
from polyarm.jobs.queue import end_job
from polyarm.progress import no_progress
from polyarm.store.base import db
from polyarm.store.jobs import Job
from polyarm.study.managing.links import rehearsal_link
from polyarm.study.managing.revisions import current_design
from tests.support.browsing import check_at_both_widths, follow, press, signed_in
from tests.support.people import page_of
from tests.support.server import served_in_a_thread
from tests.support.studies import opened

pytestmark = [pytest.mark.sqlite_suffices, pytest.mark.usefixtures("one_rival")]

WORRY = {"name": "worry", "items": ["I worry", "I fret"], "options": ["No", "Rarely", "Often", "Always"]}

SHORT = {
    "combinatorial": {"blocks": 2, "trials": 12},
    "grid": {"trials": 8},
    "horizon": {},
    "scheduled": {},
    "iowa": {},
    "short-games": {"blocks": 4, "trials": 8},
}


@pytest.fixture
def server(site, no_processes, monkeypatch):
    """The test runs its jobs. What they say of themselves needs neither converged chains nor figures."""
    monkeypatch.setattr("polyarm.analysis.pooling.sampling.TRIES", 1)
    monkeypatch.setattr("polyarm.analysis.presentation.page.as_file", lambda figure, kind: b"")
    with served_in_a_thread(site) as address:
        yield SimpleNamespace(address=address)


@pytest.fixture
def page(server, page):
    return signed_in(page, server)


def rehearsed(page, server, preset, **changes):
    study = opened(preset, questionnaires=[WORRY], **changes)
    with ThreadPoolExecutor() as beside_playwright:
        beside_playwright.submit(rehearse, rehearsal_link(server.address, study), 6).result()
    page.goto(server.address + page_of(study, "analysis", "rehearsal"))
    return current_design(study)


def fit(page, button="Fit models"):
    """Return the card's text, and the words of its command."""
    press(page, button)
    card = page.locator("#jobs .card").first
    expect(card.get_by_label("Progress")).to_be_visible()
    db.session.rollback()
    job = db.session.scalars(select(Job).filter_by(status="running")).one()
    end_job(job.id, "done", *analyses.report(job, no_progress))
    page.reload()
    command = card.get_by_label("In a terminal").text_content()
    return card.text_content().partition("The command and")[0], shlex.split(command)


def after(flag, command):
    return [command[place + 1] for place, word in enumerate(command) if word == flag]


@pytest.mark.slow
@pytest.mark.parametrize("preset", preset_names())
def test_summary_card_command_and_methods_agree(page, server, preset):
    usual = rehearsed(page, server, preset, task=SHORT.get(preset, {"trials": 24})).analysis
    model = usual.models[-2 if usual.formula else 0]  # it has the formulas' parameters
    for other in set(usual.models) - {model}:
        page.locator(f'[name=models][value="{other}"]').uncheck()
    page.get_by_label("The score of the questionnaire worry").check()
    expect(summary := page.locator("[data-summary]")).to_contain_text("score_worry")
    said = summary.inner_text()
    card, command = fit(page)
    page.get_by_role("link", name="Open the report").click()
    methods = page.locator("section", has=page.get_by_role("heading", name="Methods")).inner_text()

    assert (after("--models", command), after("--effect", command)) == ([model], ["score_worry"])
    assert after("--formula", command) == usual.formula and after("--score", command) == usual.score
    assert after("--by", command) == [usual.by] * bool(usual.by)
    for text in said, card, methods:
        assert model in text and "worry" in text
        assert all(formula in text for formula in usual.formula)
        assert usual.by.replace("_", " ") in text.replace("_", " ")
    assert "fitted 1 learning model " in methods and f"Models\n{model}." in said
    assert ("Score only" in said) == ("We scored only" in methods) == bool(usual.score)


@pytest.mark.slow
def test_what_the_design_says_can_be_turned_off_and_nothing_set_stays_hidden(page, server):
    rehearsed(page, server, "reversal", task={"trials": 24}, analysis={"models": ["rw"]})
    expect(summary := page.locator("[data-summary]")).to_contain_text("Every parameter differs by block_type")
    page.get_by_label("Parameters differ by").select_option("")
    page.get_by_label("Test whether groups or levels differ").uncheck()
    page.get_by_label("Score only the choices with").select_option("block")
    expect(summary).to_contain_text("Nothing yet. block is picked in a menu")
    page.get_by_label("Equal to").fill("2")
    page.get_by_text("Held values, variants and priors").click()
    page.get_by_label("Hold a parameter").first.select_option("rw.beta")
    page.get_by_label("At", exact=True).first.fill("4")
    expect(summary).to_contain_text("rw.beta=4")
    expect(summary).to_contain_text("the same throughout")
    check_at_both_widths(page)
    card, command = fit(page)
    assert "--only-as-given" in command and after("--score", command) == ["block=2"]
    assert "144 trials scored" in card and page.locator("#jobs tbody td").first.inner_text() == "rw"

    page.reload()
    expect(page.get_by_label("At", exact=True).first).to_be_visible()
    expect(page.get_by_label("Parameters differ by")).to_have_value("")
    page.get_by_label("Let one parameter").first.select_option("alpha")
    page.locator("[name=follows-value]").first.select_option("block_type")
    expect(summary).to_contain_text("alpha ~ block_type")

    fit(page, "Check recovery on these trials")
    page.get_by_role("link", name="Open the report").first.click()
    expect(page.locator("body")).to_contain_text("we simulated 5 studies of 6 participants")
    page.go_back()
    follow(page, "Plan")
    expect(summary).to_contain_text("Simulated people of each: 100")
    check_at_both_widths(page)
