"""The tools of a learning assistant. tools.yaml says how a model may call them."""

import ast
import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from toolctl import ToolError

COURSE = Path(__file__).parent / "course"
MOST_PASSAGES = 20
LONGEST_EXPRESSION = 500
MOST_DIGITS = 100


@dataclass
class Passage:
    source: str
    line: int
    text: str
    score: float


@dataclass
class Found:
    passages: list[Passage]


@dataclass
class Answer:
    expression: str
    value: float


@dataclass
class Saved:
    path: str
    bytes: int


def search_notes(query: str, limit: int = 3) -> Found:
    """Ranks the course's paragraphs by BM25.

    Args:
        query: The words to look for, such as "standard deviation".
        limit: How many passages to return, from 1 to 20.
    """
    if not 1 <= limit <= MOST_PASSAGES:
        raise ToolError(f"limit must be from 1 to {MOST_PASSAGES}.", stage="parameterization")
    passages = list(_paragraphs())
    counts = [Counter(_words(passage.text)) for passage in passages]
    scored = [
        replace(passage, score=round(score, 2))
        for passage, score in zip(passages, _bm25(set(_words(query)), counts), strict=True)
        if score > 0
    ]
    return Found(sorted(scored, key=lambda passage: -passage.score)[:limit])


def calculate(expression: str) -> Answer:
    """Evaluates arithmetic by walking its syntax tree, so nothing else can run.

    Args:
        expression: Numbers, + - * / // % **, brackets, pi, e, and sqrt, log, exp, sin, cos, tan,
            abs, round, min and max. For example: sqrt(2) * (3 + 4).
    """
    if len(expression) > LONGEST_EXPRESSION:
        raise _bad_expression(f"It is longer than {LONGEST_EXPRESSION} characters.")
    try:
        return Answer(expression, _evaluate(ast.parse(expression.strip(), mode="eval").body))
    except (SyntaxError, RecursionError, TypeError):
        raise _bad_expression("It is not well-formed arithmetic.") from None
    except (ArithmeticError, ValueError) as error:
        raise ToolError(f"{expression} has no value: {error}.") from None


def save_note(path: str, text: str) -> Saved:
    """Writes a new note. The contract has already kept `path` inside the notes folder.

    Args:
        path: A new Markdown file inside the notes folder, such as notes/week-1.md.
        text: The whole note.
    """
    file, content = Path(path), (text.rstrip("\n") + "\n").encode()
    if file.suffix != ".md":
        raise ToolError("path must end in .md.", stage="parameterization")
    if file.exists() and file.read_bytes() != content:
        raise ToolError(f"{path} already holds another note. Choose a new name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return Saved(path, len(content))


def _paragraphs() -> Iterator[Passage]:
    for file in sorted(COURSE.rglob("*.md")):
        text = file.read_text(encoding="utf-8", errors="replace")
        for paragraph in re.finditer(r"^[^#\s].*(\n.+)*", text, re.MULTILINE):
            line = text.count("\n", 0, paragraph.start()) + 1
            yield Passage(
                file.relative_to(COURSE.parent).as_posix(), line, " ".join(paragraph[0].split()), 0
            )


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w\w+", text.lower())]


def _bm25(terms: set[str], documents: list[Counter[str]]) -> Iterator[float]:
    average = sum(each.total() for each in documents) / max(len(documents), 1) or 1
    holding = {term: sum(term in each for each in documents) for term in terms}
    rarity = {t: math.log(1 + (len(documents) - n + 0.5) / (n + 0.5)) for t, n in holding.items()}
    for each in documents:
        damping = 1.2 * (0.25 + 0.75 * each.total() / average)
        yield sum(rarity[term] * each[term] * 2.2 / (each[term] + damping) for term in terms)


def _power(base: float, exponent: float) -> Any:
    if abs(base) > 1 and exponent * math.log10(abs(base)) > MOST_DIGITS:
        raise OverflowError(f"it has more than {MOST_DIGITS} digits")
    return base**exponent


def _round(number: float, digits: int = 0) -> float:
    return round(number, max(-MOST_DIGITS, min(digits, MOST_DIGITS)))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sqrt", "log", "exp", "sin", "cos", "tan")},
    "abs": abs,
    "round": _round,
    "min": min,
    "max": max,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}


def _evaluate(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            value = number
        case ast.Name(id=name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_evaluate(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_evaluate(left), _evaluate(right))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in _FUNCTIONS:
            value = _FUNCTIONS[name](*map(_evaluate, args))
        case _:
            raise _bad_expression(f"{ast.unparse(node)} is not arithmetic.")
    if isinstance(value, complex):
        raise ArithmeticError("it is not a real number")
    if not abs(value) < 10**MOST_DIGITS:
        raise OverflowError(f"it has more than {MOST_DIGITS} digits")
    return value


def _bad_expression(why: str) -> ToolError:
    allowed = f"numbers, + - * / // % **, {', '.join([*_CONSTANTS, *_FUNCTIONS])}"
    return ToolError(f"{why} Use only {allowed}.", stage="parameterization")
