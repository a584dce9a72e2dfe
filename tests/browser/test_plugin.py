"""The manual's example of a task of one's own."""

import httpx
import pandas as pd
import pytest

from polyarm.config import Config
from tests.support.browsing import await_round, check_page, press, see
from tests.support.people import new_id
from tests.support.server import Server

SHORT = 'task = { kind = "berries", trials = 2, practice_trials = 0, feedback_ms = 0, depletion = 0.5 }'


@pytest.mark.slow
def test_plugins_task_is_played_in_a_browser_and_its_rules_stay_on_the_server(page, plugins, tmp_path):
    (tmp_path / "short.toml").write_text(SHORT)
    with Server(Config(tmp_path / "data"), "--workers", "1") as server:
        server.run("study", "add", "short.toml", "--name", "short")
        link = server.run("study", "link", "short", "--rehearsal").strip()
        page.goto(f"{link}&PROLIFIC_PID={new_id()}")
        for button in "I agree to take part", "Continue", "Start":
            press(page, button)
        for number in 1, 2:
            await_round(page, number)
            check_page(page)
            page.keyboard.press("2")
        see(page, "REHEARSAL")
        server.run("export", "short", "--rehearsal", "--out", "export")
        assert httpx.get(f"{server.address}/static/tasks/berries/rules.py").status_code == 404
    assert pd.read_csv("export/trials.csv")["ripeness"].tolist() == [1, 0.5]
