"""The pages that fit a study's runs, and that simulate its design."""

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...analysis.options import Fitting, Power, Recovery
from ...design.editing import numbers_to_vary
from ...design.schema import Design
from ...errors import PolyarmError
from ...jobs.queue import recent_jobs
from ...jobs.recipes import KINDS
from ...jobs.results import pilots
from ...study.managing.runs import demographics_known
from .blueprints import study_pages
from .filters import words
from .forms import text, whole_number
from .model_forms import columns_of, declared, menus_for, usual_form
from .results import earlier_form, start


@study_pages.get("/analysis")
def analysis() -> ResponseReturnValue:
    has_groups = len(g.design.conditions) > 1 or bool(g.design.analysis.by)
    jobs = recent_jobs(g.study, g.rehearsal, ["report"])
    return render_template(
        "admin/analysis.html",
        jobs=jobs,
        menus=menus_for(g.design) | columns_of(g.design),
        effects=effects_in(g.design),
        has_groups=has_groups,
        entered=earlier_form([job for job in jobs if "sessions" not in job.options])
        or usual_form(Fitting, g.design, pool=has_groups),
    )


@study_pages.post("/analysis")
def fit_study() -> ResponseReturnValue:
    start("report", declared(Fitting, g.design), inputs=["export/trials.csv"])
    return redirect(url_for(".analysis", _anchor="jobs"), 303)


def effects_in(design: Design) -> dict[str, str]:
    """Return a label for each participant-level column of the export, by column name."""
    asked = [question for question in design.questions if question.kind != "text" and not question.expected]
    return {
        **{
            f"score_{name}": f"The score of the questionnaire {name}"
            for questionnaire in design.questionnaires
            for name in questionnaire.scales
        },
        **{f"link_{name}": f"{name}, from the link" for name in design.enrolment.keep_parameters},
        **{f"answer_{question.name}": f"The answer to “{question.text[:80]}”" for question in asked},
        **{
            f"demographic_{name}": f"{words(name).capitalize()}, from Prolific"
            for name in demographics_known(g.study, g.rehearsal)
        },
    }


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
