"""Work that a real process does once, and that the tests' hundreds of apps would each do again."""

from sqlalchemy import Engine, event
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache
from werkzeug.routing import Rule


def share_compiled_sql():
    """SQLAlchemy keeps a compiled statement for one engine, and one instance of its dialect."""
    statements = LRUCache(5000)
    DefaultDialect.__eq__ = lambda dialect, other: type(dialect) is type(other)
    DefaultDialect.__hash__ = lambda dialect: hash(type(dialect))

    @event.listens_for(Engine, "engine_connect")
    def use_them(connection):
        connection.execution_options(compiled_cache=statements)


def share_url_builders():
    """Werkzeug writes and compiles two functions for each route of each app."""
    builders, compile_builder = {}, Rule._compile_builder

    def kept(rule, append_unknown=True):
        if (key := (rule.rule, str(rule.defaults), append_unknown)) not in builders:
            builders[key] = compile_builder(rule, append_unknown)
        return builders[key]

    Rule._compile_builder = kept
