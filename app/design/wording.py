"""A design's texts as a participant reads them: blanks filled from the settings, Markdown made safe."""

import re
from functools import lru_cache

from babel.numbers import format_currency, format_decimal
from markdown_it import MarkdownIt
from markupsafe import Markup

from .schema import Design

BLANK = re.compile(r"\{(\w+)\}")

# Pages load nothing from another host, so a text cannot hold an image.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
# Every page of every run writes the same few numbers.
_decimal, _money = lru_cache(1024)(format_decimal), lru_cache(1024)(format_currency)


class Wording:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._locale = design.locale
        pay = design.pay
        numbers = design.task.numbers() | {"minutes": pay.minutes, "points_per_step": pay.points_per_step}
        amounts = {"base_pay": pay.base, "bonus_step": pay.bonus_step, "bonus_max": pay.bonus_max}
        self.facts = {
            "title": design.title,
            "contact": design.contact,
            "points": design.words["points"],
            "tries": self.number(design.comprehension.tries),
            **{name: self.number(number) for name, number in numbers.items()},
            **{name: self.money(amount) for name, amount in amounts.items()},
        }

    def number(self, number: float) -> str:
        return _decimal(number, locale=self._locale, decimal_quantization=False)

    def money(self, amount: float) -> str:
        return _money(amount, self._design.pay.currency, locale=self._locale)

    def fill(self, text: str, **values: object) -> str:
        """Fill the blanks that are known. The browser fills the rest as the run goes."""
        known = self.facts | {name: str(value) for name, value in values.items()}
        return BLANK.sub(lambda blank: known.get(blank[1], blank[0]), text)

    def passage(self, text: str, **values: object) -> Markup:
        return _render(self.fill(text, **values), inline=False)

    def line(self, text: str, **values: object) -> Markup:
        return _render(self.fill(text, **values), inline=True)

    def say(self, name: str, **values: object) -> Markup:
        """One of the design's `texts` or `words`: a passage if it has several lines, else a line."""
        text = self._design.texts.get(name, self._design.words.get(name, ""))
        return self.passage(text, **values) if "\n" in text else self.line(text, **values)


@lru_cache(maxsize=4096)
def _render(text: str, *, inline: bool) -> Markup:
    return Markup(_markdown.renderInline(text) if inline else _markdown.render(text))
