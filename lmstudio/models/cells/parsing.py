"""From one line of text to its tree, by recursive descent. The grammar is:

line    = name "=" sum
sum     = product { ("+" | "-") product }
product = factor { ("*" | "/" | "@") factor }
factor  = "-" factor | number | name | function "(" sum ")" | "(" sum ")"
"""

import re
import unicodedata
from typing import NamedTuple

from lmstudio.base.language import listed, tr
from lmstudio.models.cells.tree import FUNCTIONS, Mistake, Node

DEEPEST = 20  # brackets within brackets
LONGEST_NAME = 40

# Signs as they are pasted from books. A × may be either product, so what follows it decides.
_SIGNS = {"-": "−–—‐‑", "*": "⊙∘○◦∗⊗", "×": "·⋅•∙・", "/": "÷∕⁄", "(": "[【", ")": "]】"}
_SIGNS |= {"'": "′’", ".": "。", " ": "\u200b\u200c\u200d\u2060\ufeff"}
_PLAIN = {pasted: sign for sign, all_pasted in _SIGNS.items() for pasted in all_pasted}
_TOKEN = re.compile(
    r"(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d][\w\u0300-\u036f]*'*)|(?P<sign>\*\*|\S)"
)


class Token(NamedTuple):
    kind: str  # "number", "name", "sign" or "end"
    text: str
    start: int
    stop: int


def tokens_of(row: str) -> list[Token]:
    """Without a comment, or the punctuation that ends an equation in a book."""
    plain = "".join(map(_plain, row)).partition("#")[0].rstrip().rstrip(";,.")
    return [Token(str(m.lastgroup), m[0], *m.span()) for m in _TOKEN.finditer(plain)]


def _plain(character: str) -> str:
    """One character for one, so that columns stay as they are. A raised ² must not become a 2."""
    usual = unicodedata.normalize("NFKC", character)
    if unicodedata.decomposition(character).startswith("<super>"):
        usual = "^"
    return _PLAIN.get(usual, usual) if len(usual) == 1 else character


class Parser:
    """Every name is left a "value", since only the whole cell tells what it stands for."""

    def __init__(self, tokens: list[Token]) -> None:
        end = tokens[-1].stop
        self._left = [Token("end", "", end, end + 1), *reversed(tokens)]

    def assigned(self) -> Token:
        name, sign = self._left.pop(), self._left.pop()
        if name.kind != "name" or sign.text != "=":
            raise Mistake(
                tr("A line must begin with a name and “=”."),
                tr("Write it like h = tanh(x @ W_xh + h @ W_hh + b_h)."),
                name.start,
                sign.stop,
            )
        return _short(name)

    def expression(self) -> Node:
        node = self._sum(0)
        if self._left[-1].kind != "end":
            raise _unexpected(self._left[-1])
        return node

    def _take(self, *signs: str) -> Token | None:
        return self._left.pop() if self._left[-1].text in signs else None

    def _sum(self, depth: int) -> Node:
        node = self._product(depth)
        while sign := self._take("+", "-"):
            right = self._product(depth)
            node = Node(sign.text, "", (node, right), node.start, right.stop)
        return node

    def _product(self, depth: int) -> Node:
        node = self._factor(depth)
        while sign := self._take("*", "/", "@", "×"):
            right = self._factor(depth)
            kind = sign.text.replace("×", "@" if right.name.startswith("W") else "*")
            node = Node(kind, "", (node, right), node.start, right.stop)
        return node

    def _factor(self, depth: int) -> Node:
        kind, text, start, stop = token = self._left.pop()
        if depth > DEEPEST:
            problem = tr("This is nested more than {most} deep.", most=DEEPEST)
            raise Mistake(problem, tr("Give a part of it a line of its own."), start, stop)
        if text in ("-", "+"):
            inner = self._factor(depth + 1)
            return Node("negative", "", (inner,), start, inner.stop) if text == "-" else inner
        if text == "(":
            return self._bracketed(token, depth)
        if kind == "name" and (opening := self._take("(")):
            if (function := text.lower().replace("σ", "sigmoid")) not in FUNCTIONS:
                remedy = tr("Use {functions}, or put * between.", functions=listed(FUNCTIONS))
                problem = tr("There is no function “{name}”.", name=_short(token).text)
                raise Mistake(problem, remedy, start, stop)
            inner = self._bracketed(opening, depth)
            return Node(function, "", (inner,), start, inner.stop)
        if kind in ("name", "number"):
            return Node(kind.replace("name", "value"), _short(token).text, (), start, stop)
        if kind == "end" or text in "*/@×)":
            problem = tr("A value is missing here.")
            raise Mistake(problem, tr("Write a name or a number."), start, stop)
        raise _unexpected(token)

    def _bracketed(self, opening: Token, depth: int) -> Node:
        inner = self._sum(depth + 1)
        if closing := self._take(")"):
            return inner._replace(start=opening.start, stop=closing.stop)
        if self._left[-1].kind != "end":
            raise _unexpected(self._left[-1])
        problem = tr("This bracket is not closed.")
        raise Mistake(problem, tr("Add a “)” on the same line."), opening.start, opening.stop)


def _short(token: Token) -> Token:
    if len(token.text) > LONGEST_NAME:
        problem = tr("This is longer than {most} characters.", most=LONGEST_NAME)
        raise Mistake(problem, tr("Shorten it."), token.start, token.stop)
    return token


def _unexpected(token: Token) -> Mistake:
    if token.kind != "sign" or token.text == "(":
        problem = tr("A sign is missing before “{text}”.", text=token.text[:LONGEST_NAME])
        remedy = tr("Write @ before a matrix, and * to multiply unit by unit.")
    elif token.text == ")":
        problem, remedy = tr("This bracket closes nothing."), tr("Take it out.")
    elif token.text in ("^", "**"):
        problem, remedy = tr("A cell has no powers."), tr("Write h * h for a square.")
    else:
        sign = token.text if token.text.isprintable() else f"U+{ord(token.text):04X}"
        problem = tr("“{sign}” means nothing here.", sign=sign)
        remedy = tr("Write one equation to a line, with names, numbers, brackets and + - * / @.")
    return Mistake(problem, remedy, token.start, token.stop)
