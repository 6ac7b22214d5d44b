"""Reads the statements that compilers write, with one regular expression each.

That saves the grammar a dozen steps for each of them. Whatever these do not match, wrong PTX included, is
left to it. Each reader is given a lexer and an index in its text, and moves the lexer past what it reads.
"""

import re
from typing import Any

from . import constants
from .diagnostics import InputError, error
from .syntax import Address, Group, Instruction, Integer, Label, Negated, Operand, Statement, Variable

_NAME = r"(?:[A-Za-z_$]|%(?=[\w$]))[\w$]*+"
_DECLARED = rf"(?!WARP_SZ\b){_NAME}"  # that one is a number
MODIFIER_TEXT = r"\.\w++(?:::\w++)*+"
WORD_TEXT = rf"{_NAME}(?:{MODIFIER_TEXT})*+"
GUARD_TEXT = rf"@\s*+!?\s*+{_NAME}"
_ATOM = rf"(?:{WORD_TEXT}|-?\d[0-9A-Fa-fxXU]*+)"
_PLAIN_OPERAND = rf"(?:{_ATOM}|\[ ?{_DECLARED}(?: ?\+ ?-?\d++)? ?\]|\{{ ?{_ATOM}(?:, ?{_ATOM})*+ ?\}})"
# A dot in the opcode, or a name right after it, shows that this is the start of a statement.
_OPCODE = rf"[a-z]\w*+(?:(?:{MODIFIER_TEXT})++|(?=\s++[A-Za-z_$%][\w$]))"
_GAP = r"(?:\s++|//[^\n]*+)*+"
_INSTRUCTION = re.compile(
    rf"{_GAP}(?:({GUARD_TEXT})\s++)?({_OPCODE})\s++((?:{_PLAIN_OPERAND}(?:,\s*+(?!;)|(?=;)))++);", re.ASCII
)
_LABEL = re.compile(rf"{_GAP}({_DECLARED}):(?=\s*+(?:[\w@{{}}$]|\.loc\s))", re.ASCII)
_VARIABLE = (
    rf"{_GAP}\.(reg|param)\s++(?:\.align (1|2|4|8|16) )?\.([bsuf]\d++|pred)\s++({_DECLARED})"
    r"(?:<([1-9]\d{0,8})>|\[([1-9]\d{0,8})\])?"
)
_DECLARATION = re.compile(rf"{_VARIABLE};", re.ASCII)
_PARAMETER = re.compile(rf",?{_VARIABLE}(?=\s*+\)|,\s*+\.)", re.ASCII)
_split_operands = re.compile(r"\{[^}]*|[^,\s}][^,]*").findall


class PlainOperands(dict[str, Operand]):
    """The operands of plain instructions by their text; each is built once."""

    def __missing__(self, text: str) -> Operand:
        operand: Operand = text
        if text[0] == "[":
            base, _, offset = text[1:-1].partition("+")
            displacement = self[offset.strip() or "0"]
            if not isinstance(displacement, Integer):
                raise error(f"'{offset}' is not an offset")
            operand = Address(base.strip(), displacement.value)
        elif text[0] == "{":
            operand = Group("{}", tuple(self[item.strip()] for item in text[1:].split(",")))
        elif text[0] == "-":
            operand = constants.unary("-", self[text[1:]])
        elif text[0].isdigit():
            operand = constants.literal(text)
        elif text == "WARP_SZ":
            operand = Integer(32)
        self[text] = operand
        return operand


def read_guard(text: str) -> str | Negated:
    name = text.lstrip("@! \t\r\n")
    return Negated("!", name) if "!" in text else name


def _variable(found: re.Match[str], start: int) -> Variable:
    space, align, type, name, copies, length = found.groups()
    dimensions, count = (int(length),) if length else (), int(copies) if copies else None
    return Variable(name, start + found.start(4), space, type, 1, int(align or 0), dimensions, count)


def plain_parameters(lexer: Any, index: int) -> list[Variable]:
    run = []
    while found := _PARAMETER.match(lexer.lexdata, index):
        run.append(_variable(found, lexer.start))
        lexer.lexpos = index = found.end()
    return run


def plain_statements(lexer: Any, index: int) -> list[Statement]:
    text, start, operand = lexer.lexdata, lexer.start, lexer.operands.__getitem__
    run: list[Statement] = []
    while True:
        if found := _INSTRUCTION.match(text, index):
            guard, opcode, operands = found.groups()
            try:
                values = tuple(map(operand, _split_operands(operands)))
            except InputError:
                return run  # the grammar reads this statement again, and says what is wrong and where
            run.append(Instruction(opcode, values, guard and read_guard(guard), start + found.start(2)))
        elif found := _DECLARATION.match(text, index):
            run.append(_variable(found, start))
        elif run and (found := _LABEL.match(text, index)):  # at first, it could be the middle of `c ? a: b`
            run.append(Label(found[1], start + found.start(1)))
        else:
            return run
        lexer.lexpos = index = found.end()
