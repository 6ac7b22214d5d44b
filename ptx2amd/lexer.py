"""PLY tokens.

Some tokens are far larger than a word, for speed. BODY is a function's whole body, skipped so that it
can be parsed later, on another core. PLAIN and PARAMETERS are runs of what `plain` can read: nearly all
of a real file.
"""

import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, cast

from ply import lex

from . import constants
from .diagnostics import InputError, Problem, Source, error
from .plain import (
    GUARD_TEXT,
    MODIFIER_TEXT,
    WORD_TEXT,
    plain_operand,
    plain_parameters,
    plain_statements,
    read_guard,
)
from .syntax import Group, Integer, Loc

_KEYWORDS = {
    **dict.fromkeys((".reg", ".sreg", ".const", ".global", ".local", ".param", ".shared", ".tex"), "SPACE"),
    **dict.fromkeys((".extern", ".visible", ".weak", ".common"), "LINKAGE"),
    **dict.fromkeys((".entry", ".func"), "FUNCTION"),
    **dict.fromkeys((".branchtargets", ".calltargets"), "TARGETS"),
    **{
        f".{word}": word.upper()
        for word in (
            "version", "target", "address_size", "file", "section", "pragma", "alias", "callprototype",
            "align", "attribute", "ptr",
        )
    },
}  # fmt: skip
_OPERATORS = {"<<": "SHIFT", ">>": "SHIFT", "<=": "ORDER", ">=": "ORDER", "==": "EQUALITY", "!=": "EQUALITY"}
_OPERATORS |= {"&&": "AND", "||": "OR"}

tokens = (
    *("PLAIN", "PARAMETERS", "BODY", "GUARD", "LOC", "WORD", "MODIFIER", "NUMBER", "NUMBERS", "STRING"),
    *sorted({*_KEYWORDS.values(), *_OPERATORS.values()}),
)
literals = "()[]<>,:+-*/%!~&|^?"
t_ignore = " \t\r\n\f\v"

_Rule = Callable[[Any], Any]

_COMMENT = r"//[^\n]*+|/\*[\s\S]*?\*/"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_TO_BRACE = re.compile(rf'(?:[^{{}}/"]++|{_COMMENT}|{_STRING}|/(?!\*)|")*+(\{{|\}}|/\*|\Z)')


def _pattern(regex: str) -> Callable[[_Rule], _Rule]:
    return cast(Callable[[_Rule], _Rule], lex.TOKEN(regex))


def _report(t: Any, message: str) -> None:
    t.lexer.problems.append(Problem(message, t.lexer.start + t.lexpos))


@_pattern(rf"{_COMMENT}|@@DWARF[^\n]*|\#\s*(?:line\s+)?\d[^\n]*|\0[\s\0]*+\Z")
def t_ignored(t: Any) -> None:
    pass  # comments, old debug data, cpp's line markers, and the NUL that ends NVRTC's output


def t_open_comment(t: Any) -> None:
    r"/\*"
    raise error("this comment is never closed", t.lexer.start + t.lexpos)


@_pattern(rf"{GUARD_TEXT}|{WORD_TEXT}")
def t_WORD(t: Any) -> Any:
    may_run = t.lexer.runs and t.lexer.in_body and not t.lexer.after_guard
    t.lexer.after_guard = False
    if may_run and (run := plain_statements(t.lexer, t.lexpos)):
        t.type, t.value = "PLAIN", run
    elif t.value[0] == "@":
        t.type, t.value, t.lexer.after_guard = "GUARD", read_guard(t.value), True
    elif t.value == "WARP_SZ":
        t.type, t.value = "NUMBER", Integer(32)
    return t


@_pattern(r"\.loc(?:\s+\d{1,9}){3}(?:\s*,\s*function_name[^,]*,\s*inlined_at(?:\s+\d+){3})?")
def t_LOC(t: Any) -> Any:
    file, line, column = t.value.partition(",")[0].split()[1:]
    t.value = Loc(int(file), int(line), int(column), t.lexer.start + t.lexpos)
    return t


def t_NUMBERS(t: Any) -> Any:
    r"\{\s*+\d{1,18}(?:\s*+,\s*+\d{1,18}){7,}+\s*+\}"
    # Tables arrive as long lists of bytes.
    try:
        t.value = Group("{}", tuple(map(plain_operand, t.value[1:-1].split(","))))
    except InputError as failure:
        raise InputError(*failure.placed(t.lexer.start + t.lexpos)) from None
    return t


def t_NUMBER(t: Any) -> Any:
    r"0[xXfFdDbB][0-9A-Za-z]*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[A-Za-z]*"
    t.text = t.value
    try:
        t.value = constants.literal(t.text)
    except InputError as failure:
        _report(t, failure.problems[0].message)
        t.value = Integer(1)
    return t


@_pattern(MODIFIER_TEXT)
def t_MODIFIER(t: Any) -> Any:
    t.type = _KEYWORDS.get(t.value, "MODIFIER")
    if t.lexer.runs and t.value in (".reg", ".param"):
        kind, read = ("PLAIN", plain_statements) if t.lexer.in_body else ("PARAMETERS", plain_parameters)
        if run := read(t.lexer, t.lexpos):
            t.type, t.value = kind, run
    return t


@_pattern(_STRING)
def t_STRING(t: Any) -> Any:
    t.value = re.sub(r"\\([0-3][0-7]{2}|[\\\"])", _unescape, t.value[1:-1])
    return t


def _unescape(escape: re.Match[str]) -> str:
    return bytes([int(escape[1], 8)]).decode(errors="surrogateescape") if escape[1].isdigit() else escape[1]


def t_operator(t: Any) -> Any:
    r"<<|>>|[<>=!]=|&&|\|\|"
    t.type = _OPERATORS[t.value]
    return t


def t_punctuation(t: Any) -> Any:
    r"[{}=;]"
    t.type, lexer = t.value, t.lexer
    if t.type in "=;":
        lexer.in_initializer = t.type == "="
    elif t.type == "{" and not (lexer.in_body or lexer.in_initializer):
        lexer.lexpos = _end_of_body(t)
        t.type, t.value = "BODY", range(lexer.start + t.lexpos, lexer.start + lexer.lexpos)
    return t


def _end_of_body(t: Any) -> int:
    depth = 0
    for found in _TO_BRACE.finditer(t.lexer.lexdata, t.lexpos):
        depth += (found[1] == "{") - (found[1] == "}")
        if depth == 0:
            return found.end()
        if found[1] == "/*":
            raise error("this comment is never closed", t.lexer.start + found.start(1))
    raise error("the file ends before this '{' is closed; is it cut off?", t.lexer.start + t.lexpos)


def t_error(t: Any) -> None:
    character = t.value[0]
    if character == "#":
        raise error("preprocessor directives are not supported; run cpp first", t.lexer.start + t.lexpos)
    raise error(f"unexpected character {character!a}", t.lexer.start + t.lexpos)


@cache
def _prototype() -> Any:
    # `optimize` skips checks that read this file again; `lextab=False` stops it writing a table.
    return lex.lex(module=sys.modules[__name__], optimize=True, lextab=False, reflags=re.ASCII)


def make_lexer(source: Source, body: range | None = None, runs: bool = True) -> Any:
    """A lexer over a module, which skips the bodies of its functions, or over one such body.

    Without `runs`, it gives no PLAIN or PARAMETERS tokens.
    """
    lexer = _prototype().clone()
    lexer.input(source.text)
    lexer.start, lexer.problems = source.start, []
    lexer.in_body, lexer.in_initializer = body is not None, False
    lexer.runs, lexer.after_guard = runs, False
    if body is not None:
        lexer.lexpos, lexer.lexlen = body.start - source.start, body.stop - source.start
    return lexer
