import logging
import re
import stat
from dataclasses import replace

import httpx
import pytest
from click.testing import CliRunner

from polyarm import accounts
from polyarm.cli import main
from polyarm.web import create_app
from tests.support.people import PASSWORD, Experimenter, Person, connect, page_of, words
from tests.support.studies import everything_stored, opened

PUBLIC = {"static", "home", "health", "entrance.sign_in", "entrance.welcome", "lab.station", "lab.start"}


def dashboard_routes(site, study):
    """Every method and path, but for those that are public or a participant's."""
    values = {
        "to": "file",
        "among": "runs",
        "preset": "restless",
        "name": study.name,
        "mode": "live",
        "page": "consent",
        "file": "bonus.csv",
    }
    for rule in site.url_map.iter_rules():
        if rule.endpoint not in PUBLIC and not rule.endpoint.startswith("participant."):
            path = rule.build({name: values.get(name, 1) for name in rule.arguments})[1]
            yield from ((method, path) for method in rule.methods - {"HEAD", "OPTIONS"})


def test_every_dashboard_route_needs_a_sign_in(site, ada):
    Person(site, study := opened()).go_to("finished")
    visitor, before, routes = Experimenter(site), everything_stored(), list(dashboard_routes(site, study))
    token = visitor.token(form_at="/admin/sign-in")
    for method, path in routes:
        reply = visitor.client.request(method, path, data={"csrf_token": token})
        assert (reply.status_code, reply.headers.get("location")) == (303, "/admin/sign-in"), path
    assert len(routes) > 50
    assert everything_stored() == before


def test_every_change_needs_a_csrf_token_and_no_get_writes(site, ada):
    Person(site, study := opened()).go_to("finished")
    before = everything_stored()
    for method, path in [
        *dashboard_routes(site, study),
        ("POST", "/admin/sign-in"),
        ("POST", "/admin/welcome"),
    ]:
        reply = ada.client.request(method, path)
        assert "CSRF token is missing" in reply.text if method == "POST" else reply.status_code < 500, path
    assert everything_stored() == before


def sign_in(site, password, name="ada"):
    return Experimenter(site).post(
        "/admin/sign-in", {"name": name, "password": password}, form_at="/admin/sign-in"
    )


def test_sign_in_is_throttled_until_the_password_is_reset_from_the_command_line(site, ada, config):
    assert [sign_in(site, "a wrong guess").status_code for _ in range(11)] == [401] * 10 + [429]
    assert sign_in(site, PASSWORD).status_code == 429
    CliRunner(env=config.environment()).invoke(
        main, ["account", "password", "ada"], input="a new password\n" * 2
    )
    assert sign_in(site, "a new password", name="Ada ").url.path == "/admin/"
    assert ada.get("/admin/").url.path == "/admin/sign-in"


def test_invitation_makes_one_account(site):
    link = accounts.invitation_link("", None)
    Experimenter(site).post(link, {"name": "ada", "password": PASSWORD}, form_at=link)
    assert connect(site).get(link).status_code == 403
    assert [account.name for account in accounts.all_accounts()] == ["ada"]


def test_removed_colleague_is_signed_out(site, ada):
    colleague = Experimenter(site).join("grace")
    ada.post("/admin/accounts/remove?account=grace")
    assert colleague.get("/admin/").url.path == "/admin/sign-in"


@pytest.mark.parametrize("address", ["http://lab.test", "https://lab.test"])
def test_cookies_are_guarded_and_the_policy_is_strict(site, ada, config, address):
    person = Person(create_app(replace(config, public_url=address)), opened())
    for reply in person.client.get("/admin/sign-in"), person.open_tab():
        cookie = reply.headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=Lax" in cookie
        assert ("Secure" in cookie) == address.startswith("https")
        assert re.match("default-src 'none'; script-src 'self';", reply.headers["content-security-policy"])


def test_reply_to_a_trial_has_the_headers_of_any_other_reply(site):
    person = Person(site, opened()).go_to("task")
    stored, refused = person.post("trial", person.choice([])), person.post("trial", {})
    assert (stored.status_code, refused.status_code) == (200, 400)
    assert stored.headers["Cache-Control"] == "no-store"
    differing = {name for name in refused.headers if stored.headers.get(name) != refused.headers[name]}
    assert differing <= {"content-length", "vary"}


def test_trial_that_is_too_large_is_told_the_limit_of_a_trial(site):
    refused = Person(site, opened()).go_to("task").post("trial", {"position": "x" * 300_000})
    assert (refused.status_code, refused.json()["message"]) == (413, "At most 0.256 MB can be sent here.")


def test_peoples_text_stays_text(site, ada):
    attack = "<script>alert(1)</script>"
    question = {"name": "why", "kind": "text", "text": attack}
    person = Person(
        site, opened(title=attack, consent=f"{attack} [x](javascript:alert(1))", questions=[question])
    )
    pages = [person.client.get(person.link).text, person.go_to("consent").view["html"]]
    person.go_to("questions").step("questions", entered={"why": attack})
    pages += [
        ada.get(page_of(person.study, path)).text for path in ("runs/1", f"runs?search={attack}", "design")
    ]
    assert all(
        "&lt;script&gt;" in page and "<script>" not in page and 'href="javascript' not in page
        for page in pages
    )


def test_logs_hold_no_address_id_or_secret(site, caplog):
    logging.getLogger("any.library").error(
        "%s from 203.0.113.9 and 2001:db8::1 at /play/a?rehearsal=hush", "5f" * 12
    )
    assert caplog.messages == ["[private] from [private] and [private] at /play/a[private]"]


def test_data_folder_is_private(site, config):
    assert stat.S_IMODE(config.data.stat().st_mode) == 0o700


def test_oversized_requests_are_refused(site, ada):
    person = Person(site, study := opened()).go_to("task")
    assert person.post("trial", {"clicks": "x" * 3_000_000}).status_code == 413
    assert "At most 20 MB" in words(ada.post(page_of(study, "reconcile"), files={"file": b"x" * 21_000_000}))
    assert "from 1 to 500" in words(ada.post(page_of(study, "bots"), {"participants": "501"}))
    assert (
        connect(site).post("/admin/uploads", files={"file": b"x" * 3_000_000}).status_code
        == httpx.codes.REQUEST_ENTITY_TOO_LARGE
    )


def test_strangers_failures_lock_out_neither_a_known_browser_nor_an_unlock_link(
    site, ada, config, monkeypatch
):
    monkeypatch.setattr(accounts, "MAX_ATTEMPTS_FOR_A_NAME", 1)
    monkeypatch.setattr(accounts, "MAX_ATTEMPTS_IN_ALL", 1)
    ada.post("/admin/sign-out")
    assert [sign_in(site, "a wrong guess").status_code for _ in range(2)] == [401, 429]
    right, form = {"name": "ada", "password": PASSWORD}, "/admin/sign-in"
    assert ada.post(form, right, form_at=form).url.path == "/admin/"
    link = CliRunner(env=config.environment()).invoke(main, ["account", "unlock", "ada"]).output.strip()
    assert (
        Experimenter(site).post(f"{form}?{link.partition('?')[2]}0", right, form_at=form).status_code == 429
    )
    assert (
        Experimenter(site).post(f"{form}?{link.partition('?')[2]}", right, form_at=form).url.path == "/admin/"
    )


@pytest.mark.sqlite_suffices
def test_name_may_hold_an_apostrophe(site):
    Experimenter(site).join("O’Neill")
    assert sign_in(site, PASSWORD, name="o'neill").url.path == "/admin/"
