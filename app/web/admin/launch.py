"""What to give Prolific."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from ...design.cost import PROLIFIC_MINIMUM_AN_HOUR, cost, hourly_rate, minutes, reward
from ...design.readiness import obstacles_to_opening, untranslated
from ...prolific.drafts import ENDINGS, page_of_study
from ...sources.settings import PLACEHOLDER
from ...store.engine import current_config
from ...study.managing import launching
from ...study.managing.links import live_links, obstacles_to_reaching
from ...study.managing.rehearsals import rehearsed
from ...study.managing.runs import count_runs, participant_ids
from ..address import address
from .blueprints import done, study_pages
from .downloads import download
from .forms import text, whole_number
from .stale import confirms

USUAL_PARTICIPANTS = 50
MAX_PLACES = 1_000_000
DRAFT_WORDS = {
    "title": "the title",
    "link": "the link",
    "reward": "the base pay",
    "currency": "the currency",
    "minutes": "the expected time",
    "codes": "the completion codes",
    "allows_phones": "whether phones may take part",
    "is_signed": "whether links are signed",
}


@study_pages.get("/launch")
def launch() -> ResponseReturnValue:
    participants = request.args.get("participants", g.design.enrolment.places or USUAL_PARTICIPANTS, int)
    participants = min(max(participants, 1), MAX_PLACES)
    return render_template(
        "admin/launch.html",
        links=live_links(address(), g.study),
        unreachable=obstacles_to_reaching(address()),
        unready=obstacles_to_opening(g.design),
        untranslated=untranslated(g.design),
        participants=participants,
        endings=ENDINGS,
        placeholder=PLACEHOLDER,
        has_token=bool(current_config().prolific_token),
        draft_page=g.study.prolific_draft and page_of_study(g.study.prolific_draft["id"]),
        changed=[DRAFT_WORDS[name] for name in launching.changed_since_draft(g.study, address())],
        has_participants=bool(count_runs(g.study)) or bool(participant_ids(g.study)),
        blocklist=",".join(participant_ids(g.study)) if "blocklist" in request.args else None,
        pay_differs=len({g.design.under(name).pay.base for name in g.design.condition_names}) > 1,
        cost=cost(g.design, participants),
        rehearsed=rehearsed(g.study, g.design),
        reward=reward(g.design),
        minutes=minutes(g.design),
        hourly_rate=hourly_rate(g.design),
        minimum_rate=PROLIFIC_MINIMUM_AN_HOUR[g.design.pay.currency],
    )


@study_pages.post("/launch/codes")
@confirms(lambda: g.study.revision_id)
def make_codes() -> ResponseReturnValue:
    launching.make_codes(g.study, g.who)
    return done("Each ending now has a code. Copy them to Prolific.", ".launch")


@study_pages.post("/launch/draft")
@confirms(lambda: (g.study.revision_id, g.study.prolific_draft))
def make_draft() -> ResponseReturnValue:
    places = whole_number("places", 1, MAX_PLACES)
    launching.make_draft(
        g.study, address(), text("description"), places, text("project"), text("condition"), g.who
    )
    return done("The draft is made. Nothing is published or paid.", ".launch")


@study_pages.get("/blocklist.txt")
def blocklist() -> ResponseReturnValue:
    return download(f"{g.study.name}-blocklist.txt", ",".join(participant_ids(g.study)).encode())
