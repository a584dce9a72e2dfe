"""Fitting a study's runs."""

from flask import g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from ...analysis.options import Fitting
from ...design.schema import Design
from ...jobs.queue import recent_jobs
from ...study.managing.runs import demographics_known
from .blueprints import study_pages
from .filters import words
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
    """Columns of the export that say one thing of each participant."""
    asked = [each for each in design.questions if each.kind != "text" and not each.expected]
    return {
        **{
            f"score_{name}": f"The score of the questionnaire {name}"
            for each in design.questionnaires
            for name in each.scales
        },
        **{f"link_{name}": f"{name}, from the link" for name in design.enrolment.keep_parameters},
        **{f"answer_{each.name}": f"The answer to “{each.text[:80]}”" for each in asked},
        **{
            f"demographic_{name}": f"{words(name).capitalize()}, from Prolific"
            for name in demographics_known(g.study, g.rehearsal)
        },
    }
