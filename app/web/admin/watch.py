"""A study's first page: how it is going, and what to do next."""

from flask import current_app, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from ...design.cost import hourly_rate, is_underpaid
from ...jobs.queue import recent_jobs, start_job
from ...learners import find_learner
from ...study.managing.links import live_links, rehearsal_link
from ...study.managing.overview import RUNS_IN_CURVE, overview
from ...study.paying.payments import total_owed
from ..address import address
from .blueprints import done, study_pages
from .curve import plot
from .forms import text, whole_number
from .model_forms import menus_for

MAX_BOTS = 500


@study_pages.get("/")
def watch() -> ResponseReturnValue:
    seen = overview(g.study, g.rehearsal, g.design)
    bots_learners = menus_for(g.design)["learners"] if g.rehearsal else []
    minutes = seen.median_duration_s and seen.median_duration_s / 60
    return render_template(
        "admin/watch.html",
        overview=seen,
        curve=plot(seen.curves) if seen.curves else None,
        runs_in_curve=RUNS_IN_CURVE,
        hourly_rate=minutes and hourly_rate(g.design, minutes),
        underpaid=minutes and g.design.source.pays and is_underpaid(g.design, minutes),
        owed=total_owed(g.study, g.rehearsal),
        rehearsal_link=rehearsal_link(address(), g.study),
        links=live_links(address(), g.study),
        bots=recent_jobs(g.study, g.rehearsal, ["bots"])[:1],
        max_bots=MAX_BOTS,
        learners={"": "the design's learners, in turn"} | {bot.name: bot.title for bot in bots_learners},
    )


@study_pages.get("/try")
def try_it() -> ResponseReturnValue:
    return redirect(rehearsal_link(address(), g.study, True, request.args.get("condition", "")))


@study_pages.post("/bots")
def rehearse() -> ResponseReturnValue:
    link = rehearsal_link(current_app.config["SERVED_AT"] or address(), g.study)
    model = find_learner(text("model")).name if text("model") else None  # never a file
    options = {"link": link, "participants": whole_number("participants", 1, MAX_BOTS), "model": model}
    start_job("bots", options, g.who, g.study, rehearsal=True)
    return done("The bots are on their way.", ".watch", mode="rehearsal")
