import re

import pytest
from playwright.sync_api import expect

from polyarm.config import Config
from polyarm.store.engine import connected
from tests.support.browsing import press, prolific_link, reach_task, see, set_panel
from tests.support.nginx import nginx
from tests.support.people import PASSWORD
from tests.support.programs import free_port
from tests.support.server import Server
from tests.support.studies import opened


@pytest.mark.parametrize("strips_prefix", [False, True])
def test_whole_study_runs_under_a_path_prefix(page, tmp_path, strips_prefix):
    config, port, asked = Config(tmp_path / "data"), free_port(), []
    address = f"http://127.0.0.1:{port}/lab/bandit"
    page.on("response", lambda response: asked.append((response.url, response.status)))
    server = Server(config, "--workers", "1", POLYARM_URL=address)
    with server, connected(config), nginx(tmp_path, port, [server], strips_prefix):
        study = opened(task={"trials": 1, "time_limit_s": 60})
        reach_task(page, prolific_link(address, study), study)
        set_panel(page, [0, 0, 0, 0])
        press(page, "Confirm")
        see(page, "DONE1234")
        page.goto(f"{address}/play/{study.name}")  # by its cookie alone
        see(page, "DONE1234")

        page.goto(re.search(r"http\S+/welcome\S+", server.log.read_text())[0])
        page.get_by_label("Name").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Make the account")
        page.get_by_role("link", name=study.name).click()
        expect(page.get_by_label("Link for Prolific")).to_have_value(re.compile(f"^{address}/play/"))
        page.get_by_role("link", name="Payments").click()
        press(page, "Record a batch to paste")
        expect(page.get_by_label("bulk bonus")).to_have_value(re.compile(",0.05"))
    assert [(url, status) for url, status in asked if not url.startswith(address) or status >= 400] == []
