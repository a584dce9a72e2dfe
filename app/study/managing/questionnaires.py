"""Using one study's questionnaire in another."""

import tomlkit

from ...design.assets import among
from ...design.questions import Questionnaire
from ...errors import PolyarmError
from ...store.studies import Study
from .revisions import current_design, current_revision
from .studies import all_studies, revise, study_files


def questionnaires_elsewhere(study: Study) -> dict[str, tuple[Study, Questionnaire]]:
    """Return other studies' questionnaires whose names this study lacks, keyed by STUDY/NAME."""
    names = {questionnaire.name for questionnaire in current_design(study).questionnaires}
    return {
        f"{other.name}/{questionnaire.name}": (other, questionnaire)
        for other in all_studies()
        for questionnaire in current_design(other).questionnaires
        if questionnaire.name not in names
    }


def copy_questionnaire(study: Study, key: str, who: str) -> None:
    if not (found := questionnaires_elsewhere(study).get(key)):
        raise PolyarmError("That questionnaire is gone, or this study has one of its name already.")
    document = tomlkit.parse(current_revision(study).source)
    kept = [*current_design(study).questionnaires, found[1]]
    document.pop("questionnaires", None)
    document["questionnaires"] = [questionnaire.model_dump(exclude_defaults=True) for questionnaire in kept]
    ours, theirs = among(study_files(study)), among(study_files(found[0]))
    revise(study, tomlkit.dumps(document), who, files=lambda name: ours(name) or theirs(name))
