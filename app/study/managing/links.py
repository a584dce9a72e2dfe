"""A study's links."""

import ipaddress
from urllib.parse import urlencode, urlsplit

from ...store.runs import Run
from ...store.studies import Study
from .revisions import current_design

MOVING_PARAMETER = "_resume"
"""The link parameter that resumes a run elsewhere. No parameter of a study can begin with `_`."""
LOCAL_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def live_links(address: str, study: Study) -> dict[str, str]:
    """Return the link for each condition, if links name them, or else the one link under ""."""
    design = current_design(study)
    parameter, query = design.enrolment.condition_parameter, design.source.query
    if not design.link_names_condition:
        return {"": f"{address}/play/{study.name}?{query}".removesuffix("?")}
    return {
        condition: f"{address}/play/{study.name}?{query}{'&' * bool(query)}{parameter}={condition}"
        for condition in design.conditions
    }


def moving_link(address: str, study: Study, run: Run, token: str) -> str:
    """Return the link with which one other browser can take the run."""
    source = current_design(study).source
    query = {source.parameters["participant"]: run.external_id} if source.has_ids or run.rehearsal else {}
    query |= {"rehearsal": study.secret} if run.rehearsal else {}
    return f"{address}/play/{study.name}?{urlencode(query | {MOVING_PARAMETER: token})}"


def rehearsal_link(address: str, study: Study, is_made_up: bool = False, condition: str = "") -> str:
    source = current_design(study).source
    query = {"rehearsal": study.secret} | (source.rehearsal_query() if is_made_up else {})
    query |= {source.parameters["condition"]: condition} if condition else {}
    return f"{address}/play/{study.name}?{urlencode(query)}"


def obstacles_to_reaching(address: str) -> list[str]:
    """Return the reasons why participants could not use a link to this address."""
    url, obstacles = urlsplit(address), []
    if _is_local(url.hostname or ""):
        obstacles.append(f"{url.hostname} is a local address, which participants cannot reach.")
    if url.scheme != "https":
        obstacles.append("The link does not use HTTPS, so participants' browsers will distrust it.")
    return obstacles


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(LOCAL_NAMES)
