"""The JSON bodies of a participant's requests. A trial's is `study.taking_part.trials.Choice`."""

import re
from typing import Annotated, Literal, TypeVar

from flask import Request, request
from pydantic import Field, ValidationError

from ...design.questions import Question
from ...study.taking_part.refusals import RefusalError
from ...tasks.settings import Settings
from ..turns import within_turn

MAX_BODY_BYTES = 256_000
TAB = re.compile(r"Bearer ([0-9a-f]{32})")

Body = TypeVar("Body", bound=Settings)
Parameter = Annotated[str, Field(max_length=500)]


class Joining(Settings):
    participant: Parameter = ""
    study: Parameter = ""
    submission: Parameter = ""
    rehearsal: Parameter = ""
    condition: Parameter = ""
    moving_token: Parameter = ""
    parameters: dict[Parameter, Parameter] = Field({}, max_length=20)
    signed_token: str = Field("", max_length=8000)
    device: Literal["computer", "phone"] = "computer"


class ConsentAnswer(Settings):
    agrees: bool
    ticked: int = 0


class CheckAnswers(Settings):
    attempt: int = Field(ge=1)
    picked: list[int] = Field(max_length=100)


class ClosingAnswers(Settings):
    entered: dict[str, Annotated[str, Field(max_length=Question.max_length)]] = Field(max_length=1000)


class BotTruth(Settings):
    learner: str = Field(max_length=200)
    parameters: dict[Annotated[str, Field(pattern=r"^\w{1,40}$")], float] = Field(max_length=100)


def body(kind: type[Body], request: Request = request) -> Body:
    """Parse the request's JSON body as `kind`, or refuse it as malformed."""
    request.max_content_length = MAX_BODY_BYTES
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "body"
        raise RefusalError("malformed", f"{place[:100]}: {first['msg']}.") from None


def tab(request: Request = request) -> str:
    """Return the token by which the requesting tab holds its run. It needs no cookie or storage."""
    if found := TAB.fullmatch(request.headers.get("Authorization", "")):
        return within_turn(found[1], request)
    raise RefusalError("malformed", "Send the tab's token as `Authorization: Bearer` and 32 hex digits.")
