"""The sessions of a study: adding one, who has done which, and their joint analysis."""

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...analysis.options import Fitting
from ...errors import PolyarmError
from ...store.people import Person
from ...study.managing.revisions import current_design
from ...study.managing.series import sessions_of
from ...study.managing.sessions import add_session, people_of
from ...study.taking_part.places import status
from .analysis import effects_in
from .blueprints import done, study_pages
from .forms import decimal, text
from .model_forms import columns_of, declared, menus_for, usual_form
from .results import earlier_form, start
from .stale import confirms


@study_pages.get("/sessions")
def sessions() -> ResponseReturnValue:
    studies = sessions_of(g.study)
    designs = {study.id: current_design(study) for study in studies}
    people = people_of(g.study, g.rehearsal) if len(g.study.series.session_names) > 1 else []
    levels = ["condition", "session"] if _crosses_over(people) else ["session"]
    return render_template(
        "admin/sessions.html",
        studies=studies,
        designs=designs,
        people=people,
        status=status,
        levels=levels,
        effects={name: words for design in designs.values() for name, words in effects_in(design).items()},
        entered=earlier_form() or usual_form(Fitting, g.design, pool=True, by=levels[0]),
        menus=menus_for(g.design) | {"columns": [*levels, *columns_of(g.design)["columns"]]},
    )


@study_pages.post("/sessions")
@confirms(lambda: (g.study.revision_id, [session.id for session in sessions_of(g.study)]))
def add_a_session() -> ResponseReturnValue:
    session = add_session(
        g.study,
        "-".join(text("name").split()),
        text("later_condition") or "same",
        g.who,
        needs_earlier="needs_earlier" in request.form,
        opens_after_hours=decimal(text("opens_after_hours") or "0", "the hours until it opens"),
        closes_after_hours=decimal(text("closes_after_hours") or "0", "the hours until it closes"),
    )
    message = "The session is added, as a draft. Check its texts and its enrolment, and then launch it."
    return done(message, ".design", name=session.name, page="enrolment")


@study_pages.post("/sessions/analysis")
def fit_sessions() -> ResponseReturnValue:
    if len(studies := sessions_of(g.study)) < 2:
        raise PolyarmError("This study has only one session.")
    asked = declared(Fitting, g.design)
    start("report", asked, inputs=["export/trials.csv"], sessions=[study.id for study in studies])
    return redirect(url_for(".analysis", _anchor="jobs"), 303)


def _crosses_over(people: list[Person]) -> bool:
    return any(len({run.condition for run in person.runs}) > 1 for person in people)
