"""Experimenters' accounts. Each is made through a one-time link; there is no default password."""

import hmac
import re
import secrets
from collections.abc import Iterable
from datetime import timedelta
from hashlib import sha256

from sqlalchemy import delete, func, select
from sqlalchemy.exc import IntegrityError
from werkzeug.security import check_password_hash, generate_password_hash

from .errors import PolyarmError
from .store.accounts import Account, Invitation, SignInAttempt, new_sign_in_key
from .store.base import db, now
from .store.marks import mark_of, note_marks
from .store.studies import LogEntry

NAME = re.compile(r"\w[\w.@+ '-]{0,79}")
PASSWORD_LENGTHS = range(10, 201)
INVITATION_LIFE = timedelta(days=7)
THROTTLE_WINDOW = timedelta(minutes=15)
MAX_ATTEMPTS_FOR_A_NAME = 10
MAX_ATTEMPTS_IN_ALL = 300  # checking a password is slow on purpose, and participants share the server


class ThrottledError(PolyarmError):
    pass


def all_accounts() -> list[Account]:
    return list(db.session.scalars(select(Account).order_by(Account.name)))


def account_with_key(sign_in_key: str) -> Account | None:
    return db.session.scalar(select(Account).filter_by(sign_in_key=sign_in_key))


def invitation_link(address: str, invited_by: str | None) -> str:
    """Create and return a one-time link that makes an account.

    A link without `invited_by` works only while there is no account.
    """
    token = secrets.token_urlsafe(24)
    db.session.add(
        Invitation(token_hash=_hash(token), invited_by=invited_by, expires_at=now() + INVITATION_LIFE)
    )
    db.session.commit()
    return f"{address}/admin/welcome?token={token}"


def open_invitations() -> list[Invitation]:
    sent = select(Invitation).where(Invitation.invited_by.is_not(None), Invitation.expires_at > now())
    return list(db.session.scalars(sent.order_by(Invitation.expires_at)))


def revoke_invitation(token_hash: str, who: str) -> None:
    if not db.session.scalar(
        delete(Invitation).filter_by(token_hash=token_hash).returning(Invitation.token_hash)
    ):
        raise PolyarmError("That invitation was used or revoked already. See whether it made an account.")
    db.session.add(LogEntry(who=who, study="", action="revoked an invitation"))
    db.session.commit()


def is_invited(token: str) -> bool:
    invitation = db.session.get(Invitation, _hash(token))
    return invitation is not None and invitation.expires_at > now()


def accept_invitation(token: str, name: str, password: str) -> Account:
    name = _plain(name)
    if not NAME.fullmatch(name):
        raise PolyarmError(
            "Give a name or an email address of up to 80 letters, digits, spaces and . @ + ' -."
        )
    account = Account(name=name, password_hash=_password_hash(password))
    valid = Invitation.token_hash == _hash(token), Invitation.expires_at > now()
    if not db.session.scalar(delete(Invitation).where(*valid).returning(Invitation.token_hash)):
        db.session.rollback()
        raise PolyarmError("This link has been used or has expired. Ask a colleague for a new one.")
    db.session.execute(delete(Invitation).filter_by(invited_by=None))
    db.session.add_all([account, LogEntry(who=name, study="", action="made their account")])
    try:
        db.session.commit()
    except IntegrityError:
        db.session.rollback()
        raise PolyarmError(f'There is already an account named "{name}"; choose another name.') from None
    return account


def browser_pass(account: Account, browser: str = "") -> str:
    """Return a token that shows a browser has signed in before, so strangers cannot lock it out."""
    browser = browser or secrets.token_hex(8)
    return f"{browser}.{hmac.new(account.password_hash.encode(), browser.encode(), sha256).hexdigest()}"


def authenticate(name: str, password: str, passes: Iterable[str] = ()) -> Account:
    attempts = {"name_hash": _hash(_plain(name)), "browser": _known_browser(_account_named(name), passes)}
    _record_attempt(**attempts)
    account = _account_named(name)
    if account is None:
        generate_password_hash(password)  # as slow as a check, so the time hides which names exist
    if account is None or not check_password_hash(account.password_hash, password):
        raise PolyarmError("That name and password do not match.")
    db.session.execute(delete(SignInAttempt).filter_by(**attempts))
    db.session.commit()
    return account


def check_pin(device: str, is_right: bool) -> None:
    """Record a try at a lab device's PIN, and raise if it is wrong or there have been too many."""
    attempts = {"name_hash": _hash(device), "browser": device[:16]}
    try:
        _record_attempt(**attempts)
    except ThrottledError:
        raise ThrottledError("Too many wrong PINs. Wait 15 minutes, or sign in and set another.") from None
    if not is_right:
        raise PolyarmError("That is not the PIN.")
    db.session.execute(delete(SignInAttempt).filter_by(**attempts))
    db.session.commit()


def set_password(name: str, password: str) -> None:
    account = find_account(name)
    account.password_hash, account.sign_in_key = _password_hash(password), new_sign_in_key()
    db.session.execute(delete(SignInAttempt))
    db.session.commit()


def sign_out(name: str) -> None:
    """Sign an account out in every browser, so that no copy of its cookie stays good."""
    find_account(name).sign_in_key = new_sign_in_key()
    db.session.commit()


def remove_account(name: str, who: str) -> None:
    account = find_account(name)
    if account.name == who:
        raise PolyarmError("You cannot remove your own account; ask a colleague to.")
    note_marks([_mark(account)])
    db.session.execute(delete(Invitation).filter_by(invited_by=account.name))
    db.session.delete(account)
    db.session.add(LogEntry(who=who, study="", action=f"removed the account of {account.name}"))
    db.session.commit()


def repeat_removals(marks: set[str], who: str) -> list[str]:
    """After a restore, remove again the accounts that were removed, and return their names."""
    removed = [account.name for account in all_accounts() if _mark(account) in marks and account.name != who]
    for name in removed:
        remove_account(name, who)
    return removed


def _mark(account: Account) -> str:
    return mark_of(account.name, account.created_at.isoformat())


def _known_browser(account: Account | None, passes: Iterable[str]) -> str:
    for given in passes:
        browser = given.partition(".")[0]
        if (
            account
            and browser
            and hmac.compare_digest(given.encode(), browser_pass(account, browser).encode())
        ):
            return browser
    return ""


def _record_attempt(name_hash: str, browser: str) -> None:
    """Record a sign-in attempt, and raise `ThrottledError` if there have been too many.

    The attempt is stored before it is counted, so that guesses sent all at once are throttled too. Each known
    browser is counted by itself, and all other browsers together.
    """
    db.session.execute(delete(SignInAttempt).where(SignInAttempt.at < now() - THROTTLE_WINDOW))
    db.session.add(attempt := SignInAttempt(name_hash=name_hash, browser=browser))
    db.session.commit()
    counts = select(func.count(), func.count().filter(SignInAttempt.name_hash == name_hash))
    in_all, for_name = db.session.execute(counts.where(SignInAttempt.browser == browser)).one()
    if for_name > MAX_ATTEMPTS_FOR_A_NAME or in_all > MAX_ATTEMPTS_IN_ALL:
        db.session.delete(attempt)
        db.session.commit()
        raise ThrottledError(
            "There have been too many failed sign-ins. Wait 15 minutes, use a browser in which you have "
            "signed in before, or get a link with `polyarm account unlock NAME`."
        )


def _account_named(name: str) -> Account | None:
    name = _plain(name)
    return db.session.scalar(select(Account).filter_by(name=name)) if NAME.fullmatch(name) else None


def find_account(name: str) -> Account:
    if account := _account_named(name):
        return account
    names = ", ".join(account.name for account in all_accounts()) or "none yet"
    raise PolyarmError(f'There is no account named "{name}". Accounts: {names}.')


def _password_hash(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise PolyarmError(f"Give a password of {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    return generate_password_hash(password)


def _plain(name: str) -> str:
    return name.strip().lower().replace("’", "'")


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()
