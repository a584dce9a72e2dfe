"""Take the manual's pictures anew, of a simulated study: python -m docs.take_screenshots"""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from numpy.random import default_rng
from playwright.sync_api import Page, sync_playwright

from polyarm import report, simulate
from polyarm.analysis.presentation.drawing import house_style
from polyarm.config import Config
from polyarm.learners import find_learner
from polyarm.learners.player import Player
from polyarm.store.base import db
from polyarm.store.engine import connected
from polyarm.store.studies import Study
from polyarm.study.managing.studies import add_study, open_study
from polyarm.tasks.record import Offer
from tests.support.browsing import await_round, press, prolific_link, reach_task, set_panel
from tests.support.chromium import system_chromium
from tests.support.people import Experimenter, Person, page_of
from tests.support.prolific import demographic_export, demographic_row
from tests.support.server import Server
from tests.support.studies import study_file

IMAGES = Path(__file__).parent / "images"
LEARNERS = {"pg": {"eta": 0.05, "alpha": 0.2}, "rw": {"alpha": 0.3, "beta": 0.1}}


def simulated_people(address: str, study: Study) -> list[Person]:
    """Twenty finish, and two leave."""
    people, rng = [Person(address, study).go_to("task") for _ in range(22)], default_rng(0)
    for person, (name, values) in zip(people[:20], list(LEARNERS.items()) * 10, strict=True):
        player = Player(find_learner(name), "subset", values | {"q0": 0}, rng)
        while person.due:
            if person.due["trial"] == 1:
                player.start_block()
            player.learn(person.play(player.choose(Offer.from_json(person.due["offer"])))["reward"])
        run = person.run
        run.duration_s, run.hold = rng.normal(1400, 120), ""  # it was played faster than a person could
        db.session.commit()
    for person in people[20:]:
        person.run.last_seen_at -= timedelta(hours=1)
        db.session.commit()
    return people


def picture_game(page: Page, address: str, study: Study) -> None:
    reach_task(page, prolific_link(address, study), study)
    for number in 1, 2:
        set_panel(page, [0, 0, 0, 0])
        press(page, "Confirm")
        await_round(page, number + 1)
    set_panel(page, [1, 0, 0, 1])
    page.wait_for_timeout(1500)
    page.locator(".game").screenshot(path=IMAGES / "game.png")
    page.close()


def picture_dashboard(page: Page, address: str, study: Study, people: list[Person]) -> None:
    ada = Experimenter(address).join()
    page.context.add_cookies([{"name": "polyarm", "value": ada.client.cookies["polyarm"], "url": address}])
    odd = {0: ("AWAITING REVIEW", "NOCODE"), 1: ("TIMED-OUT", ""), 21: ("RETURNED", "")}
    rows = [demographic_row(person, *odd.get(number, ())) for number, person in enumerate(people)]
    page.goto(address + page_of(study))
    page.screenshot(path=IMAGES / "overview.png", full_page=True)
    ada.post(page_of(study, "reconcile"), files={"file": demographic_export(*rows)})
    ada.post(page_of(study, "payments"))
    ada.post(page_of(study, "analysis"), {"models": ["pg", "rw"], "blocks": "2-4"})
    ada.post("/admin/new", {"name": "foxes", "start": "preset:reversal"})
    page.goto(f"{address}/admin/studies/foxes/rehearsal/design?page=task", wait_until="networkidle")
    page.set_viewport_size({"width": 1000, "height": 1100})  # down to the end of the preview
    page.screenshot(path=IMAGES / "design.png")
    page.set_viewport_size({"width": 1000, "height": 760})
    for name, path in {
        "launch": "launch",
        "reconcile": "reconcile",
        "batch": "payments/1",
        "analysis": "analysis",
    }.items():
        page.goto(address + page_of(study, path))
        if name == "analysis":
            page.get_by_role("link", name="Open the report").wait_for(timeout=300_000)
            page.wait_for_load_state("networkidle")
        page.locator("#jobs" if name == "analysis" else "html").screenshot(path=IMAGES / f"{name}.png")
    picture_upload(page, address)


def picture_upload(page: Page, address: str) -> None:
    trials = simulate("reversal", "rw", participants=4)[["participant", "block", "trial", "choice", "reward"]]
    table = trials.set_axis(["VP", "Session", "trial", "Wahl", "Punkte"], axis=1).to_csv(sep=";", index=False)
    page.goto(f"{address}/admin/uploads")
    page.get_by_label("Tables of trials").set_input_files(
        {"name": "Daten.csv", "mimeType": "text/csv", "buffer": table.encode()}
    )
    press(page, "Upload")
    page.locator("#understood").wait_for(timeout=300_000)
    page.screenshot(path=IMAGES / "fit-a-file.png", full_page=True)


def picture_report() -> None:
    """Bots of the policy gradient stand for people, and two fitted learners then play by themselves."""
    page = report(simulate("combinatorial", "pg", participants=40), "pg,rw", study="combinatorial")
    with house_style():
        page.figures["playing-alone"].savefig(IMAGES / "report.png", dpi=150)


def main() -> None:
    picture_report()
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        config, browser = (
            Config(Path(folder, "data")),
            playwright.chromium.launch(executable_path=system_chromium()),
        )
        with Server(config) as server, connected(config):
            whole = {
                "task": {"blocks": 4, "trials": 60},
                "pay": {"points_per_step": 100},
                "analysis": {"blocks": "2-4"},
            }
            open_study(study := add_study("gems", study_file(**whole), "ada"), "ada")
            people = simulated_people(server.address, study)
            picture_game(browser.new_page(viewport={"width": 460, "height": 600}), server.address, study)
            picture_dashboard(
                browser.new_page(viewport={"width": 1000, "height": 760}), server.address, study, people
            )


if __name__ == "__main__":
    main()
