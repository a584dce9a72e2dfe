"""Experimenters' accounts, and what guards the way in."""

import secrets
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from .base import Record, now


def new_sign_in_key() -> str:
    return secrets.token_hex(16)


class Account(Record):
    __tablename__ = "account"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    sign_in_key: Mapped[str] = mapped_column(unique=True, default=new_sign_in_key)
    """What a signed-in browser holds. A new password replaces it, which signs every browser out."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class Invitation(Record):
    __tablename__ = "invitation"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    invited_by: Mapped[str | None]
    """None on the link for the first account."""
    expires_at: Mapped[datetime]


class SignInAttempt(Record):
    """A sign-in attempt that has not succeeded."""

    __tablename__ = "sign_in_attempt"

    id: Mapped[int] = mapped_column(primary_key=True)
    name_hash: Mapped[str]
    """A hash of the typed name, since people sometimes type their password as their name."""
    browser: Mapped[str] = mapped_column(default="")
    """Set if the browser has signed in to this account before."""
    at: Mapped[datetime] = mapped_column(default=now)


class SentForm(Record):
    """A form that was sent just now, so that a second click can be given the answer of the first."""

    __tablename__ = "sent_form"

    digest: Mapped[str] = mapped_column(primary_key=True)
    answer: Mapped[dict[str, Any] | None]
    """None until the first request has ended."""
    at: Mapped[datetime] = mapped_column(default=now)
