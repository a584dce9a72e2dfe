"""Markdown as safe HTML. Pages load nothing from other hosts, so a picture is one of the study's files."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
_TARGETS = {"image": "src", "link_open": "href"}

Addresses = tuple[tuple[str, str], ...]
"""Each file's name, and where a browser finds it."""


def linked_files(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each file that a Markdown text names, and whether the text shows it as a picture."""
    for token in _references(_markdown.parse(text)) if "]" in text else ():
        if ":" not in (name := _target(token)) and not name.startswith(("/", "#")):
            yield name, token.type == "image"


def lacks_a_description(text: str) -> bool:
    return "![" in text and any(
        token.type == "image" and not token.content for token in _references(_markdown.parse(text))
    )


@lru_cache(maxsize=4096)
def render(text: str, addresses: Addresses, *, inline: bool) -> Markup:
    tokens, known = _markdown.parseInline(text) if inline else _markdown.parse(text), dict(addresses)
    for link, words in _links(tokens):
        # The file's own name could tell the condition, and the link's words are in the study's language.
        if _target(link) in known and _target(link).lower().endswith(".pdf"):
            link.attrSet("download", f"{words.strip().removesuffix('.pdf') or 'PDF'}.pdf")
    for token in _references(tokens):
        if address := known.get(_target(token)):
            token.attrSet(_TARGETS[token.type], address)
        elif token.type == "image":
            token.type = "text"
    return Markup(_markdown.renderer.render(tokens, _markdown.options, {}))


def _references(tokens: list[Token]) -> list[Token]:
    return [token for block in tokens for token in block.children or () if token.type in _TARGETS]


def _links(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    """Yield each link's token with the link's text."""
    inline = [token for block in tokens for token in block.children or ()]
    for place, token in enumerate(inline):
        if token.type == "link_open":
            within = takewhile(lambda inner: inner.type != "link_close", islice(inline, place, None))
            yield token, "".join(inner.content for inner in within)


def _target(token: Token) -> str:
    return unquote(str(token.attrs[_TARGETS[token.type]])).removeprefix("./")
