"""A participant's requests, in the order of a run."""

import re
from datetime import timedelta
from hashlib import sha256

from flask import Blueprint, jsonify, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from ...design.schema import Design
from ...store.base import db
from ...store.runs import Run, Stage
from ...store.studies import Study
from ...study.managing.revisions import current_design, run_design
from ...study.managing.studies import study_named
from ...study.taking_part import enrolment, steps, trials
from ...study.taking_part.refusals import AnswersRefusedError, RefusalError
from ..address import address
from ..failures import failure
from ..turns import within_turn
from . import bodies, pages
from .bodies import body, tab
from .trial_lane import FAILURE

RUN = "/runs/<int(max=2147483647):run_id>"
COOKIE = re.compile(r"[0-9a-f]{32}")
COOKIE_LIFE = timedelta(days=30)

blueprint = Blueprint("participant", __name__)


@blueprint.get("/play/<name>")
def shell(name: str) -> ResponseReturnValue:
    study = _study(name)
    rehearsal = enrolment.is_rehearsal(study, request.args.get("rehearsal", ""))
    if "next" in request.args and current_design(study).source.is_supervised:
        return redirect(url_for("lab.station", name=name))
    return pages.common_shell(study.revision_id, rehearsal, request.script_root)


@blueprint.post("/play/<name>/join")
def join(name: str) -> ResponseReturnValue:
    joining = body(bodies.Joining)  # first, so that a slow sender holds no connection to the database
    study = _study(name)
    rehearsal = enrolment.is_rehearsal(study, joining.rehearsal)
    token = browser_token(rehearsal, tab())
    arrival = enrolment.Arrival(
        current_design(study).source.read_ids(joining.participant, joining.study, joining.submission),
        tab=tab(),
        browser=within_turn(token),
        rehearsal=rehearsal,
        moving_token=joining.moving_token if COOKIE.fullmatch(joining.moving_token) else "",
        device=joining.device,
        signed_token=joining.signed_token,
        address=address(),
        condition=joining.condition,
        parameters={name: value.replace("\0", "") for name, value in joining.parameters.items()},
    )
    try:
        run = enrolment.join(study, arrival)
    except RefusalError as refusal:
        db.session.rollback()
        return _turned_away(refusal, current_design(study), Run(rehearsal=rehearsal))
    return resuming(jsonify(pages.run_view(run)), study, rehearsal, token)


def browser_token(rehearsal: bool, seed: str) -> str:
    """Return the token in this browser's cookie, or else one derived from `seed`.

    A repeated request therefore gets the same token.
    """
    cookie = request.cookies.get("rehearsal" if rehearsal else "run", "")
    return cookie if COOKIE.fullmatch(cookie) else sha256(f"browser {seed}".encode()).hexdigest()[:32]


def resuming(response: Response, study: Study, rehearsal: bool, token: str) -> Response:
    """Return the response with the browser's token set as a cookie, by which it resumes its run.

    The cookie's path keeps two studies in one browser apart.
    """
    name, path = "rehearsal" if rehearsal else "run", url_for("participant.shell", name=study.name)
    response.set_cookie(
        name, token, COOKIE_LIFE, path=path, secure=request.is_secure, httponly=True, samesite="Lax"
    )
    return response


@blueprint.get(RUN)
def view(run_id: int) -> ResponseReturnValue:
    return pages.run_view(steps.held_run(run_id, tab()))


@blueprint.post(f"{RUN}/consent")
def consent(run_id: int) -> ResponseReturnValue:
    answer, run = body(bodies.ConsentAnswer), steps.held_run(run_id, tab())
    try:
        steps.answer_consent(run, answer.agrees, answer.ticked)
    except RefusalError as refusal:
        db.session.rollback()
        return _turned_away(refusal, run_design(run), run)
    return view(run_id)


@blueprint.post(f"{RUN}/instructions")
def instructions(run_id: int) -> ResponseReturnValue:
    run = steps.held_run(run_id, tab())
    steps.finish_instructions(run)
    return view(run_id)


@blueprint.post(f"{RUN}/check")
def check(run_id: int) -> ResponseReturnValue:
    answers, run = body(bodies.CheckAnswers), steps.held_run(run_id, tab())
    steps.answer_check(run, answers.attempt, answers.picked)
    return view(run_id)


@blueprint.post(f"{RUN}/trial")
def trial(run_id: int) -> ResponseReturnValue:
    """Raise the error that `trial_lane` met with a trial. It answers all other trials itself."""
    request.max_content_length = bodies.MAX_BODY_BYTES  # which the explanation may name
    raise request.environ.get(FAILURE) or RefusalError("run_ended")


@blueprint.post(f"{RUN}/outcome")
def outcome(run_id: int) -> ResponseReturnValue:
    last = body(trials.LastOutcome)
    trials.note_last_outcome(steps.held_run(run_id, tab()), last)
    return view(run_id)


@blueprint.post(f"{RUN}/<any(first_questions, questions):stage>")
def questions(run_id: int, stage: str) -> ResponseReturnValue:
    entered, run = body(bodies.ClosingAnswers).entered, steps.held_run(run_id, tab())
    try:
        steps.answer_questions(run, Stage(stage), entered)
    except AnswersRefusedError as refusal:
        return _refused(refusal, {"answers": pages.advice(run_design(run), refusal.mistakes)})
    return view(run_id)


@blueprint.get(f"{RUN}/design")
def design(run_id: int) -> ResponseReturnValue:
    """Return the design to a rehearsal's bot, so that it can pass the check and pick a learner."""
    run = steps.held_run(run_id, tab())
    if not run.rehearsal:
        raise RefusalError("unknown", "Only a rehearsal can read the design.")
    design = run_design(run)
    told = design.model_dump(exclude={"codes", "enrolment", "conditions"}) | {"task": design.task.for_bots()}
    # A bot is not told a schedule, and so could not work out which questions are asked.
    told["comprehension"]["questions"] = [
        question.model_dump(exclude={"only_if"}) for question in design.check_questions
    ]
    return told | {"provides": sorted(design.provided)}


@blueprint.post(f"{RUN}/bot")
def bot(run_id: int) -> ResponseReturnValue:
    """Store a bot's true learner and parameters, so that a fit can be compared with them."""
    truth, run = body(bodies.BotTruth), steps.held_run(run_id, tab())
    if not run.rehearsal:
        raise RefusalError("unknown", "Only a rehearsal can be a bot.")
    run.bot = truth.model_dump()
    db.session.commit()
    return {}


@blueprint.errorhandler(RefusalError)
def refuse(refusal: RefusalError) -> ResponseReturnValue:
    if request.endpoint == "participant.shell":
        return failure(refusal.status, str(refusal))
    return _refused(refusal, {})


def _turned_away(refusal: RefusalError, design: Design, run: Run) -> ResponseReturnValue:
    return _refused(refusal, pages.page_view(design, refusal.reason, run, refusal.blanks))


def _refused(refusal: RefusalError, view: pages.View) -> ResponseReturnValue:
    return view | {"error": refusal.reason, "message": str(refusal)}, refusal.status


def _study(name: str) -> Study:
    if study := study_named(name):
        return study
    raise RefusalError("unknown")
