"""Checking the token with which Prolific can sign a participant's link."""

from functools import cache
from urllib.parse import urlsplit

import jwt

from .links import Ids

ISSUER = "https://www.prolific.com"
CLOCK_SKEW_S = 10


@cache
def _keys(prolific_url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(f"{prolific_url}/.well-known/study/jwks.json", timeout=5)


def is_signed(token: str, ids: Ids, *, workspace: str, address: str, prolific_url: str) -> bool:
    """Return whether the token is Prolific's signature for these IDs, this workspace and this server.

    Raise ConnectionError if Prolific's keys cannot be fetched.
    """
    try:
        key = _keys(prolific_url).get_signing_key_from_jwt(token)
        options: jwt.types.Options = {"verify_aud": False, "require": ["exp", "aud", "sub", "prolific"]}
        claims = jwt.decode(token, key, ["RS256"], options, issuer=ISSUER, leeway=CLOCK_SKEW_S)
    except jwt.PyJWKClientConnectionError as error:
        raise ConnectionError("Prolific's keys could not be fetched.") from error
    except jwt.PyJWTError:
        return False
    audiences = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
    vouched = ids.as_query() | {"workspace_id": workspace}
    return (
        claims["sub"] == ids.submission
        and any(urlsplit(audience)[:2] == urlsplit(address)[:2] for audience in audiences)
        and all(claims["prolific"].get(name) == value for name, value in vouched.items())
    )
