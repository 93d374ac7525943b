"""Finds figures in text and in results, and tells whether one follows from others."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

from toolctl.diagnosis.language.values import is_id_key, leaves

_FIGURE = r"(\d{1,13}(?:,\d{3}){0,4}(?:\.\d{1,6})?)"
_MONEY = re.compile(
    rf"(?:[$€£¥]|\b(?:usd|eur|gbp|chf) ){_FIGURE}(?![\d,.]*(?:[kmb]\b| ?(?:thousand|[mb]illion)))"
    rf"|\b{_FIGURE} ?(?:usd|eur|gbp|chf|dollars|euros|pounds|€)"
)
_BARE = re.compile(rf"(?<![\w.,:/#-]){_FIGURE}(?![\w:/-]|[.,]\d)")
_END_OF_DECIMALS = re.compile(r"0*(?!\d)|0{8}")
_END_OF_INTEGER = re.compile(r"(?:\.0+)?(?!\d|\.\d)")
_SCALES = (100, 1000, 1024, 1024**2, 1024**3, 1e6, 1e9, 60, 3600, 12, 1.609)
_MOST_FIELDS = 400
_LARGEST = 1e15
_LONGEST_SUM = 8


def amounts_in(plain_text: str) -> list[str]:
    """Sums of money, as written."""
    return [first or second for first, second in _MONEY.findall(plain_text)]


def figures_in(text: str) -> list[str]:
    """Numbers that stand alone, as written. Those in ids, dates and times do not."""
    return _BARE.findall(text)


def number(written: str) -> float:
    return float(written.replace(",", ""))


def fields_of(data: Any, name: str) -> list[tuple[str, float]]:
    """The figures in a result, each with its key. One that has no key gets `name`."""
    if isinstance(data, str):
        label = "amount" if amounts_in(data[:300].lower()) else name
        written = figures_in(data.removeprefix("-")) if len(data) <= 300 else []
        return [(label, number(each)) for each in written]
    found = []
    for key, value in leaves(data, name):
        if type(value) is str:
            text = value.lstrip("-$€£")[:24].partition(" ")[0]
            value = number(text) if text[:1].isdigit() and _BARE.fullmatch(text) else None
        if type(value) in (int, float) and abs(value) < _LARGEST and not is_id_key(key):
            found.append((key, float(abs(value))))
    return found[:_MOST_FIELDS]


def is_quoted(written: str, known: str) -> bool:
    """Whether the figure appears whole in `known`, with or without its trailing zeros."""
    if "," in written and written in known:
        return True
    bare = written.replace(",", "")
    short = bare.rstrip("0").rstrip(".") if "." in bare else bare
    ending = _END_OF_DECIMALS if "." in short else _END_OF_INTEGER
    at = known.rfind(short)
    while at >= 0:
        if not (at and known[at - 1] in "0123456789.") and ending.match(known, at + len(short)):
            return True
        at = known.rfind(short, 0, at)
    return False


def is_among(written: str, values: Iterable[float]) -> bool:
    """Whether one of `values`, rounded as the figure is, gives the figure."""
    wanted, decimals = number(written), len(written.partition(".")[2])
    slack = (0.51, 0.051, 0.011)[min(decimals, 2)]
    return any(-slack <= value - wanted <= slack for value in values)


def conversions(values: Sequence[float]) -> Iterator[float]:
    """Each value as it is, and in other units."""
    for value in values:
        yield from (value, value * 1.8 + 32, (value - 32) / 1.8)
        yield from (scaled for scale in _SCALES for scaled in (value * scale, value / scale))


def pairings(values: Sequence[float]) -> Iterator[float]:
    """Sums, differences, and where they are plausible products, percentages and shares."""
    for one, other in combinations(values, 2):
        yield one + other
        yield abs(one - other)
        if len(values) < 15 or one <= 12 or other <= 12:
            yield from (one * other, one * other / 100, max(one, other) / (min(one, other) or 1))


def multiples(values: Sequence[float]) -> Iterator[float]:
    """A price, or a change in one, for each of a few people."""
    pairs = [part for a, b in combinations(values, 2) for part in (a + b, abs(a - b))]
    return (part * times for part in (*values, *pairs) for times in (2, 3, 4))


def with_rates(values: Sequence[float]) -> Iterator[float]:
    """A figure with a tax added or a discount taken off, where the rate is among the figures."""
    for value, rate in permutations(values, 2):
        if rate < 1 or (rate <= 50 and rate.is_integer()):
            share = rate if rate < 1 else rate / 100
            yield from (value * (1 + share), value * (1 - share))


def sums(values: Sequence[float]) -> Iterator[float]:
    """The total, and of a short list the total of each selection."""
    yield sum(values)
    for size in range(2, len(values) if len(values) <= _LONGEST_SUM else 0):
        yield from map(sum, combinations(values, size))
