"""Opening and closing a study, and how its participants get in where Polyarm sets nothing up elsewhere."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from ...design.readiness import obstacles_to_opening, untranslated
from ...errors import PolyarmError
from ...study.managing.links import live_links, obstacles_to_reaching
from ...study.managing.studies import close_study, open_study
from ..address import address
from ..participant.station import as_station
from .blueprints import done, study_pages
from .stale import confirms

PIN_LENGTHS = range(4, 41)


@study_pages.get("/recruit")
def recruit() -> ResponseReturnValue:
    return render_template(
        "admin/recruit.html",
        links=live_links(address(), g.study),
        unreachable=obstacles_to_reaching(address()),
        unready=obstacles_to_opening(g.design),
        untranslated=untranslated(g.design),
    )


@study_pages.post("/hand-over")
def hand_over() -> ResponseReturnValue:
    """Set this browser up as a lab station with a PIN, and sign it, and no other browser, out."""
    if len(pin := request.form["password"]) not in PIN_LENGTHS:
        raise PolyarmError(f"Give a PIN of {PIN_LENGTHS[0]} digits or more.")
    return as_station(g.study, g.who, pin)


@study_pages.post("/open")
@confirms(lambda: (g.study.revision_id, g.study.status))
def open_() -> ResponseReturnValue:
    open_study(g.study, g.who)
    if g.design.source.pays:
        return done("The study is open. Publish it on Prolific when you are ready.", ".watch", mode="live")
    return done("The study is open.", ".recruit", mode="live")


@study_pages.post("/close")
@confirms(lambda: g.study.status)
def close() -> ResponseReturnValue:
    close_study(g.study, g.who)
    return done("The study is closed. Those under way can still finish.", ".watch", mode="live")
