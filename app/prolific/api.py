"""The few calls that Polyarm makes to Prolific. Replies hold addresses and birth dates, so none is kept."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from ..errors import PolyarmError
from .links import read_id
from .submissions import Submission, read_status

TIMEOUT_S = 10
EXPORT_TIMEOUT_S = 120
WAITS_S = (0.5, 1, 2)
PAGE_SIZE = 100
APPROVALS_AT_ONCE = 1000


class RefusedError(PolyarmError):
    """Prolific said no, so the call had no effect."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UnansweredError(PolyarmError):
    """The call may or may not have had its effect."""


@cache
def _client() -> httpx.Client:
    return httpx.Client()


def _json(reply: httpx.Response, *keys: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := reply.json(), dict) and all(key in found for key in keys):
            return found
    raise UnansweredError("Prolific's answer is not of the form that its documentation gives.")


class Quote(NamedTuple):
    """A bulk bonus that is set up and not paid. Amounts are pennies, which may be fractional."""

    id: str
    bonuses: float | None
    total: float


@dataclass(frozen=True)
class Prolific:
    url: str
    token: str = field(repr=False)

    def submissions(self, study: str) -> list[Submission]:
        """Return all submissions of a Prolific study.

        Pages are fetched by number, so that the token goes to no address that a reply names.
        """
        found: dict[str, Submission] = {}
        for page in count(1):
            try:
                query = {"study": study, "ordering": "started_at", "page": page, "page_size": PAGE_SIZE}
                reply = _json(self._repeatable("GET", "submissions/", params=query), "results")
            except RefusedError as refusal:
                if refusal.status == httpx.codes.NOT_FOUND and page > 1:
                    break
                raise
            known = len(found)
            for row in reply["results"]:
                ids = read_id(row.get("id") or ""), read_id(row.get("participant_id") or "")
                found[ids[0]] = Submission(
                    *ids, read_status(row.get("status") or ""), row.get("study_code") or "", study
                )
            if len(found) == known:
                break
        return [submission for submission in found.values() if submission.id and submission.participant]

    def demographics(self, study: str) -> bytes:
        """Return a study's demographic export, without the study's own screeners. It may be empty."""
        path = f"studies/{quote(study, safe='')}/demographic-export/"
        return self._repeatable("POST", path, json={"filters": []}, timeout=EXPORT_TIMEOUT_S).content

    def make_study(self, body: dict[str, Any]) -> str:
        """Create a draft study and return its ID. This is tried once, as asking twice makes two."""
        return read_id(_json(self._call("POST", "studies/", json=body), "id")["id"])

    def delete_draft(self, study: str) -> None:
        self._repeatable("DELETE", f"studies/{quote(study, safe='')}/")

    def currency(self, study: str) -> str:
        """Return the currency of a study, or else of its workspace, or "" if Prolific gives none."""
        found = self._read("studies", study)
        if not found.get("currency_code") and found.get("project"):
            workspace = self._read("projects", found["project"]).get("workspace")
            found = self._read("workspaces", workspace, "balance/") if workspace else {}
        return str(found.get("currency_code") or "").upper()

    def _read(self, kind: str, its_id: str, part: str = "") -> dict[str, Any]:
        return _json(self._repeatable("GET", f"{kind}/{quote(its_id, safe='')}/{part}"))

    def cost(self, reward: int, places: int) -> float:
        """Return the cost of `places` places at this reward, in pennies, with fees and VAT."""
        body = {"reward": reward, "total_available_places": places}
        return _json(self._repeatable("POST", "study-cost-calculator/", json=body), "total_cost")[
            "total_cost"
        ]

    def bonuses_paid(self, submissions: list[str]) -> dict[str, list[float]]:
        """Return the amounts of the bonuses that Prolific has paid for each submission, by its ID."""

        def read(submission: str) -> list[float]:
            return (
                _json(self._repeatable("GET", f"submissions/{submission}/"), "id").get("bonus_payments") or []
            )

        with ThreadPoolExecutor(4) as pool:
            return dict(zip(submissions, pool.map(read, submissions), strict=True))

    def approve(self, submissions: list[str]) -> None:
        """Ask Prolific to approve the submissions. Prolific carries that out later."""
        for first in range(0, len(submissions), APPROVALS_AT_ONCE):
            body = {"submission_ids": submissions[first : first + APPROVALS_AT_ONCE]}
            self._repeatable("POST", "submissions/bulk-approve/", json=body)

    def quote(self, study: str, bonus_lines: str) -> Quote:
        """Set up a bulk bonus without paying it, and return its ID and amounts."""
        body = {"study_id": study, "csv_bonuses": bonus_lines.strip()}
        reply = _json(
            self._repeatable("POST", "submissions/bonus-payments/", json=body), "id", "total_amount"
        )
        return Quote(reply["id"], reply.get("amount"), reply["total_amount"])

    def pay(self, quote_id: str) -> None:
        """Pay a bulk bonus that is set up. This is tried once, as Prolific pays twice if asked twice."""
        self._call("POST", f"bulk-bonus-payments/{quote(quote_id, safe='')}/pay/")

    def _repeatable(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Make a call that is safe to repeat, retrying after a quick fault or a rate limit.

        A call that timed out is not retried, because someone is waiting.
        """
        deadline, fault = time.monotonic() + TIMEOUT_S, None
        latest: PolyarmError
        for wait_s in (*WAITS_S, TIMEOUT_S):
            try:
                return self._call(method, path, **options)
            except UnansweredError as error:
                fault = latest = error
            except RefusedError as error:
                if error.status != httpx.codes.TOO_MANY_REQUESTS:
                    raise fault or error from None  # it may be refused because the earlier try went through
                latest = fault or error
            if time.monotonic() + wait_s >= deadline:
                break
            time.sleep(wait_s)
        raise latest

    def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        options.setdefault("timeout", TIMEOUT_S)
        headers = {"Authorization": f"Token {self.token}"}
        try:
            reply = _client().request(method, f"{self.url}/api/v1/{path}", headers=headers, **options)
        except httpx.HTTPError as error:
            raise UnansweredError(f"Prolific did not answer ({type(error).__name__}).") from None
        if reply.is_client_error and reply.status_code != httpx.codes.REQUEST_TIMEOUT:
            raise RefusedError(
                f"Prolific refused ({reply.status_code}): {self._reason(reply)}", reply.status_code
            )
        if not reply.is_success:
            raise UnansweredError(f"Prolific had a fault of its own ({reply.status_code}).")
        return reply

    def _reason(self, reply: httpx.Response) -> str:
        try:
            return str(reply.json()["error"]["detail"]).replace(self.token, "…")[:300]
        except (ValueError, LookupError, TypeError):
            return reply.reason_phrase
