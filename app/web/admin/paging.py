"""Long lists, a page at a time."""

from dataclasses import dataclass
from typing import Any

from flask import request, url_for
from sqlalchemy import Select

from ...store.base import db

PAGE_SIZE = 50
MAX_PAGE = 1_000_000


@dataclass(frozen=True)
class ListPage:
    items: list[Any]
    number: int
    has_next: bool

    def link(self, number: int) -> str:
        """Return the URL of page `number` of this list, with the same search and filters."""
        query = {
            name: value for name, value in request.args.items() if name in ("search", "show", "condition")
        }
        return url_for(str(request.endpoint), page=number, **query)  # type: ignore[arg-type]


def paged(query: Select[Any]) -> ListPage:
    """Return the page of a query's rows that the request asks for.

    Nothing is counted, so a page costs the same however long the list is.
    """
    number = min(max(request.args.get("page", 1, int), 1), MAX_PAGE)
    items = list(db.session.scalars(query.offset((number - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1)))
    return ListPage(items[:PAGE_SIZE], number, len(items) > PAGE_SIZE)
