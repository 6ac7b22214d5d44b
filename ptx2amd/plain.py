"""Reads the statements that compilers write, with one regular expression each.

That saves the grammar a dozen steps for each of them. Whatever these do not match, wrong PTX included, is
left to it. Each reader is given a lexer and an index in its text, and moves the lexer past what it reads.
"""

import re
from functools import lru_cache
from typing import Any

from . import constants
from .diagnostics import InputError, error
from .syntax import Address, Group, Instruction, Integer, Label, Negated, Operand, Statement, Variable

REMEMBERED = 1 << 15  # texts, in each cache: the kernels of a file are much alike

_NAME = r"(?:[A-Za-z_$]|%(?=[\w$]))[\w$]*+"
_DECLARED = rf"(?!WARP_SZ\b){_NAME}"  # that one is a number
MODIFIER_TEXT = r"\.\w++(?:::\w++)*+"
WORD_TEXT = rf"{_NAME}(?:{MODIFIER_TEXT})*+"
GUARD_TEXT = rf"@\s*+!?\s*+{_NAME}"
_ATOM = rf"(?:{WORD_TEXT}|-?\d[0-9A-Fa-fxXU]*+)"
_OPERAND = re.compile(
    rf"\s*+({_ATOM}|{_DECLARED}\|{_DECLARED}|\[ ?{_DECLARED}(?: ?\+ ?-?\d++)? ?\]|\{{[^{{}}|\[]++\}})\s*+",
    re.ASCII,
)
# A dot in the opcode, or a name right after it, shows that this is the start of a statement.
_OPCODE = rf"[a-z]\w*+(?:(?:{MODIFIER_TEXT})++|(?=\s++[A-Za-z_$%][\w$]))"
_GAP = r"(?:\s++|//[^\n]*+)*+"
_INSTRUCTION = re.compile(rf"{_GAP}(?:({GUARD_TEXT})\s++)?({_OPCODE})\s++([^;]{{1,2000}}+);", re.ASCII)
_LABEL_OR_RETURN = re.compile(rf"{_GAP}(?:({_DECLARED}):(?=\s*+(?:[\w@{{}}$]|\.loc\s))|(ret);)", re.ASCII)
_VARIABLE = (
    rf"{_GAP}\.(reg|param)\s++(?:\.align (1|2|4|8|16) )?\.([bsuf]\d++|pred)\s++({_DECLARED})"
    r"(?:<([1-9]\d{0,8})>|\[([1-9]\d{0,8})\])?"
)
_DECLARATION = re.compile(rf"{_VARIABLE}(?:, ?(?P<second>{_DECLARED}))?;", re.ASCII)
_PARAMETER = re.compile(rf",?{_VARIABLE}(?=\s*+\)|,\s*+\.)", re.ASCII)
_split_outside_braces = re.compile(r",(?![^{}]*+\})").split


@lru_cache(REMEMBERED)
def plain_operand(spaced: str) -> Operand:
    if not (found := _OPERAND.fullmatch(spaced)):
        raise InputError  # with no message: it may be right, and is for the grammar to read
    text = found[1]
    if text[0] == "[":
        base, _, offset = text[1:-1].partition("+")
        displacement = plain_operand(offset.strip() or "0")
        if not isinstance(displacement, Integer):
            raise error(f"'{offset}' is not an offset")
        return Address(base.strip(), displacement.value)
    if text[0] == "{":
        return Group("{}", tuple(map(plain_operand, text[1:-1].split(","))))
    if "|" in text:
        return Group("|", tuple(text.split("|")))
    if text[0] == "-":
        return constants.unary("-", plain_operand(text[1:]))
    if text[0].isdigit():
        return constants.literal(text)
    return Integer(32) if text == "WARP_SZ" else text


def read_guard(text: str) -> str | Negated:
    name = text.lstrip("@! \t\r\n")
    return Negated("!", name) if "!" in text else name


def _variable(found: re.Match[str], start: int) -> Variable:
    space, align, type, name, copies, length = found.group(1, 2, 3, 4, 5, 6)
    dimensions, count = (int(length),) if length else (), int(copies) if copies else None
    return Variable(name, start + found.start(4), space, type, 1, int(align or 0), dimensions, count)


def plain_parameters(lexer: Any, index: int) -> list[Variable]:
    run = []
    while found := _PARAMETER.match(lexer.lexdata, index):
        run.append(_variable(found, lexer.start))
        lexer.lexpos = index = found.end()
    return run


def plain_statements(lexer: Any, index: int) -> list[Statement]:
    text, start, new = lexer.lexdata, lexer.start, tuple.__new__  # thrice as fast as a NamedTuple's own
    run: list[Statement] = []
    while True:
        if found := _INSTRUCTION.match(text, index):
            guard, opcode, rest = found.groups()
            try:
                operands = tuple(
                    map(plain_operand, _split_outside_braces(rest) if "{" in rest else rest.split(","))
                )
            except InputError:
                return run  # the grammar reads this statement again, and says what is wrong and where
            run.append(
                new(Instruction, (opcode, operands, guard and read_guard(guard), start + found.start(2)))
            )
        elif found := _DECLARATION.match(text, index):
            run.append(first := _variable(found, start))
            if found["second"]:  # CUDA's headers have many a `.reg .f16 low,high;`
                run.append(
                    Variable(
                        found["second"],
                        start + found.start("second"),
                        first.space,
                        first.type,
                        1,
                        first.align,
                    )
                )
        elif run and (found := _LABEL_OR_RETURN.match(text, index)):  # at first, either could be an operand
            at = start + found.start(1 if found[1] else 2)
            run.append(Label(found[1], at) if found[1] else Instruction("ret", (), None, at))
        else:
            return run
        lexer.lexpos = index = found.end()
