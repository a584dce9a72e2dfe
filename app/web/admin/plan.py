"""Simulating a design before anyone plays it."""

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...analysis.options import Power, Recovery
from ...design.editing import numbers_to_vary
from ...errors import PolyarmError
from ...jobs.queue import recent_jobs
from ...jobs.recipes import KINDS
from ...jobs.results import pilots
from .blueprints import study_pages
from .forms import text, whole_number
from .model_forms import columns_of, declared, menus_for, usual_form
from .results import earlier_form, start

MAX_SIMULATED = 1000


@study_pages.get("/plan")
def plan() -> ResponseReturnValue:
    question = "power" if request.args.get("question") == "power" else "recovery"
    jobs = recent_jobs(g.study, rehearsal=False, kinds=["recovery", "power"])
    return render_template(
        "admin/plan.html",
        question=question,
        jobs=jobs,
        menus=menus_for(g.design) | columns_of(g.design),
        settings=numbers_to_vary(g.design),
        pilots={"": "no pilot: plausible values"} | pilots(),
        entered=earlier_form([job for job in jobs if job.kind == question])
        or usual_form(KINDS[question][1], g.design),
        max_simulated=MAX_SIMULATED,
    )


@study_pages.post("/plan/recovery")
def recover() -> ResponseReturnValue:
    return _start(
        "recovery",
        declared(Recovery, g.design, participants=whole_number("participants", 3, MAX_SIMULATED)),
    )


@study_pages.post("/plan/power")
def power() -> ResponseReturnValue:
    asked = declared(Power, g.design)
    if asked.population > MAX_SIMULATED:
        raise PolyarmError(f"For the simulated people, give at most {MAX_SIMULATED:,}.")
    return _start("power", asked)


def _start(kind: str, asked: Recovery | Power) -> ResponseReturnValue:
    if not asked.vary.keys() <= numbers_to_vary(g.design).keys():
        raise PolyarmError("To compare designs, pick a setting and give its values, as in 40, 80.")
    pilot = whole_number("pilot", 1, 2**31 - 1) if text("pilot") else None
    beside = {"pilot": "pilot/fits.csv"} if pilot else {}
    start(kind, asked, inputs=[f"{g.study.name}.toml"], beside=beside, pilot=pilot)
    return redirect(url_for(".plan", question=kind, _anchor="jobs"), 303)
