"""Which runs are left out of analyses. No exclusion touches what a run is paid."""

from sqlalchemy import func, select

from ...design.analysis import Analysis, QualityMeasures
from ...errors import PolyarmError
from ...store.base import db, now
from ...store.runs import Run, Stage, Trial
from ...store.standing import UNANALYSED, Consent
from ...store.studies import Study
from ...tasks.task import PRACTICE_BLOCK
from .audit import log, read_reason
from .revisions import run_design
from .studies import lock


def exclusion_by_rule(run: Run, analysis: Analysis) -> str:
    """Return the first exclusion rule that the run fails, or "", ignoring any overruling."""
    if run.hold in UNANALYSED:
        return run.hold
    if run.stage != Stage.FINISHED:
        return "unfinished"
    fast = _choices_faster_than(analysis.fast_ms, run) if analysis.max_fast_share < 1 else 0
    return analysis.exclusion(
        QualityMeasures(
            run.clicks / run.trials, run.timeouts / run.trials, run.failed_attention_checks, fast / run.trials
        )
    )


def _choices_faster_than(ms: float, run: Run) -> int:
    fast = Trial.run_id == run.id, Trial.block != PRACTICE_BLOCK, Trial.rt_ms < ms
    is_first_step = Trial.position % run_design(run).task.steps == 0
    return db.session.scalars(select(func.count()).where(*fast, is_first_step)).one()


def exclusion(run: Run, analysis: Analysis) -> str:
    """Return why the run is left out of analyses, or "" if it is included."""
    if run.may_have_withdrawn:
        return "withheld"
    if run.overruled_as:
        return "experimenter" if run.overruled_as == "excluded" else ""
    return exclusion_by_rule(run, analysis)


def overrule(study: Study, run: Run, verdict: str, reason: str, who: str) -> None:
    """Mark the run `included` or `excluded` whatever the rules say. An empty `verdict` undoes that."""
    if verdict not in ("included", "excluded", ""):
        raise PolyarmError("A run can be included, excluded, or left to the rules.")
    reason = read_reason(reason) if verdict else ""
    lock(study)
    run.overruled_as, run.overrule_reason = verdict, reason
    study.changed_at = now()
    action = f"{verdict} {run.label}: {reason}" if verdict else f"left {run.label} to the rules"
    log(who, study, action)
    db.session.commit()


def keep_data(study: Study, run: Run, reason: str, who: str) -> None:
    """Restore the data of a returned submission, whose participant says they did not withdraw."""
    reason = read_reason(reason)
    lock(study)
    if run.consent == Consent.REVOKED:
        raise PolyarmError("This person revoked their consent on Prolific, so their data cannot be used.")
    if run.consent == Consent.RETURNED:
        run.consent, study.changed_at = Consent.RENEWED, now()
        log(who, study, f"kept the data of {run.label}: {reason}")
    db.session.commit()
