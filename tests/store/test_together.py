from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from sqlalchemy import select

from polyarm.store import together
from polyarm.store.base import db
from polyarm.store.studies import LogEntry

NAMES = ["a", "b", "stale", "c"]


def at_once(site, monkeypatch, work, serve=together.commit_with_others):
    """The outcome of each name, when all arrive before any is written."""
    barrier = Barrier(len(NAMES))
    monkeypatch.setattr(together, "time", type("Clock", (), {"sleep": lambda _: barrier.wait()}))

    def request(name):
        with site.app_context():
            return serve(work, name)

    with ThreadPoolExecutor(len(NAMES)) as pool:
        return [pool.submit(request, name) for name in NAMES]


def test_change_that_no_longer_applies_costs_the_others_nothing(site, monkeypatch):
    def write(names):
        groups.append(len(names))
        db.session.add_all(LogEntry(who=name, study="", action="") for name in names)
        db.session.flush()
        return "stale" not in names

    groups = []
    assert [each.result() for each in at_once(site, monkeypatch, write)] == [True, True, False, True]
    assert (groups[0], sorted(db.session.scalars(select(LogEntry.who)))) == (4, ["a", "b", "c"])


def test_nobody_is_told_of_success_when_the_commit_fails(site, monkeypatch):
    def write(names):
        db.session.add_all(LogEntry(who=name, study="", action=None if name == "c" else "") for name in names)
        return True

    for outcome in at_once(site, monkeypatch, write):
        with pytest.raises(Exception, match=r"(?i)not.null"):
            outcome.result()
    assert db.session.scalars(select(LogEntry)).all() == []


def test_change_that_fails_by_itself_is_the_only_one_to_fail(site, monkeypatch):
    def write(names):
        if names == ["c"]:
            raise OSError("The disk is full.")
        db.session.add_all(LogEntry(who=name, study="", action="") for name in names)
        return "stale" not in names

    *others, failed = at_once(site, monkeypatch, write)
    assert [outcome.result() for outcome in others] == [True, True, False]
    assert isinstance(failed.exception(), OSError)


def test_each_of_those_who_read_together_gets_their_own_row(site, monkeypatch):
    def read(names):
        groups.append(len(names))
        return [name.upper() for name in names]

    groups = []
    found = at_once(site, monkeypatch, read, together.read_with_others)
    assert ([each.result() for each in found], groups) == (["A", "B", "STALE", "C"], [4])
