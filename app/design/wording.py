"""A design's texts as a participant reads them: blanks filled from the settings, Markdown made safe."""

import re
from collections.abc import Mapping
from functools import lru_cache

from babel.numbers import format_currency, format_decimal
from markupsafe import Markup

from .markdown import render
from .schema import Design

# {blocks} is the number, and {blocks:game|games} the word that goes with it. A yes or no, as in
# {any_bonus:bonus|total}, takes the first word for yes.
BLANK = re.compile(r"\{(\w+)(?::[^{}|]*\|[^{}]*)?\}")
AMOUNT = re.compile(r"\{(\w+)\}(\**)(?:\s\{points\})?")
"""A number, with any stars that end its bold type, and the word for points if that follows."""
IN_POINTS = ("starting_points", "points_per_step", "timeout_loss", "total", "unseen")
PLURALS = ("zero", "one", "two", "few", "many")

# Every page of every run writes the same few numbers.
_decimal, _money = lru_cache(1024)(format_decimal), lru_cache(1024)(format_currency)


class Wording:
    def __init__(self, design: Design, addresses: Mapping[str, str] | None = None) -> None:
        """Prepare a design's texts. `addresses` says where a browser finds each picture and PDF."""
        self._addresses = tuple((addresses or {}).items())
        self._design = design
        self._locale = design.locale
        pay = design.pay
        numbers = design.task.numbers() | {
            "minutes": pay.minutes,
            "points_per_step": pay.points_per_step,
            "starting_points": pay.starting_points,
            "any_bonus": pay.has_bonus,
            "any_practice": design.task.practice_trials > 0,
            "show_money": design.task.show_money,
            "tries": design.comprehension.tries,
        }
        amounts = {"base_pay": pay.base, "bonus_step": pay.bonus_step, "bonus_max": pay.bonus_max}
        self.facts: dict[str, str | float] = {
            "title": design.title,
            "contact": design.contact,
            "id_name": design.texts.get("id_label", ""),
            "points": design.texts["money"]
            if design.task.show_money
            else design.words.get("points", "points"),
            **numbers,
            **{name: self.money(amount) for name, amount in amounts.items()},
        }

    def number(self, number: float) -> str:
        return _decimal(number, locale=self._locale, decimal_quantization=False)

    def money(self, amount: float) -> str:
        return _money(amount, self._design.pay.currency, locale=self._locale)

    def fill(self, text: str, **values: str | float) -> str:
        """Fill the blanks that are known. The browser fills the rest as the run goes."""
        known = self.facts | values
        if self._design.task.show_money:
            text = AMOUNT.sub(lambda found: self._as_money(found, known), text)

        def filled(blank: re.Match[str]) -> str:
            value, (_, colon, forms) = known.get(blank[1], blank[0]), blank[0][1:-1].partition(":")
            if isinstance(value, str):
                return value
            return self._plural(value, forms.split("|")) if colon else self.number(+value)

        return BLANK.sub(filled, text)

    def _as_money(self, found: re.Match[str], known: Mapping[str, str | float]) -> str:
        """Write a number of points as the bonus that it is worth. A total stays from 0 to the cap."""
        name, pay, field = found[1], self._design.pay, type(self._design.task).model_fields.get(found[1])
        is_marked = (
            field and isinstance(field.json_schema_extra, dict) and "points" in field.json_schema_extra
        )
        if isinstance(points := known.get(name, ""), str) or not (is_marked or name in IN_POINTS):
            return found[0]
        worth = points * pay.per_point
        worth = min(max(worth, 0), pay.bonus_max) if name == "total" else worth
        written = _money(round(worth, 4), pay.currency, locale=self._locale, decimal_quantization=False)
        return written + found[2]

    def _plural(self, number: float, forms: list[str]) -> str:
        """Return the form of a word that goes with this number. The last form is the fallback."""
        if isinstance(number, bool):  # in French 0 is singular, and in Japanese 1 is not
            return forms[0] if number else forms[-1]
        rule = self._locale.plural_form
        kinds = [kind for kind in PLURALS if kind in rule.tags]
        return dict(zip(kinds, forms[:-1], strict=False)).get(rule(number), forms[-1])

    def passage(self, text: str, **values: str | float) -> Markup:
        return render(self.fill(text, **values), self._addresses, inline=False)

    def line(self, text: str, **values: str | float) -> Markup:
        return render(self.fill(text, **values), self._addresses, inline=True)

    def say(self, name: str, **values: str | float) -> Markup:
        """Return one of the design's `texts` or `words` as HTML, with its blanks filled."""
        text = self._design.texts.get(name, self._design.words.get(name, ""))
        return self.passage(text, **values) if "\n" in text else self.line(text, **values)
