"""PLY rules. They know the shape of a statement, and no opcode.

A module is parsed without the bodies of its functions; `parse_body` reads one of those.
After changing a rule, run `python -m ptx2amd.grammar` to write parsetab.py again.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, cast

from ply import yacc

from . import constants, syntax
from .diagnostics import InputError, Problem, Source, error
from .lexer import make_lexer, tokens  # noqa: F401  (PLY reads `tokens`)
from .syntax import Group, Integer, Operand, Symbolic

MAX_NESTING = 200
MAX_ERRORS = 50
_BRACKETS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)

precedence = (
    ("right", "?", ":"),
    ("left", "OR"),
    ("left", "AND"),
    ("left", "|"),
    ("left", "^"),
    ("left", "&"),
    ("left", "EQUALITY"),
    ("left", "<", ">", "ORDER"),
    ("left", "SHIFT"),
    ("left", "+", "-"),
    ("left", "*", "/", "%"),
    ("right", "UNARY"),
)

_ANY_TYPE: dict[str, Any] = {"type": "b8"}  # stands in for qualifiers that were reported as wrong


def _at(p: Any, index: int) -> int:
    return int(p.lexer.start + p.lexpos(index))


def _checked[Node](p: Any, index: int, fallback: Node, build: Callable[..., Node], *parts: Any) -> Node:
    """Build a node; if its parts make no sense, report that at token `index` and go on."""
    try:
        return build(*parts)
    except InputError as failure:
        p.lexer.problems += failure.placed(_at(p, index))
        return fallback


def _size(operand: Operand) -> int:
    if not isinstance(operand, Integer) or operand.value < 0:
        raise error(f"expected a whole number, not '{operand}'")
    return operand.value


# Lists


def p_start(p: Any) -> None:
    """start : declarations
    | scope
    operands_opt : operands
    signature : parameter_list
    parameters : parameter
    parameter : PARAMETERS
    size : count"""
    p[0] = p[1]


def p_empty_list(p: Any) -> None:
    """declarations :
    statements :
    qualifiers :
    tunings :
    tuning : pragma
    dimensions :
    operands_opt :
    signature :
    declaration : ';'
    | SECTION section_name BODY
    | LOC
    statement : ';'
    | error ';'"""
    p[0] = []


def p_list_of_one(p: Any) -> None:
    """operands : expression
    names : WORD
    strings : STRING
    counts : count
    declarators : declarator
    declaration : directive
    | pragma
    statement : LOC
    | scope
    | pragma"""
    p[0] = [p[1]]


def p_list_append(p: Any) -> None:
    """operands : operands ',' expression
    names : names ',' WORD
    strings : strings ',' STRING
    counts : counts ',' count
    declarators : declarators ',' declarator
    qualifiers : qualifiers qualifier
    dimensions : dimensions dimension"""
    p[0] = p[1]
    p[0].append(p[len(p) - 1])


def p_list_extend(p: Any) -> None:
    """declarations : declarations declaration
    statements : statements statement
    | statements PLAIN
    parameters : parameters ',' parameter
    tunings : tunings tuning"""
    p[0] = p[1]
    p[0] += p[len(p) - 1]


def p_count(p: Any) -> None:
    "count : NUMBER"
    p[0] = _checked(p, 1, 1, _size, p[1])


# Module directives


def p_version(p: Any) -> None:
    """directive : VERSION NUMBER
    | ADDRESS_SIZE NUMBER"""
    p[0] = syntax.Directive(p[1][1:], _at(p, 1), (getattr(p.slice[2], "text", ""),))


def p_target(p: Any) -> None:
    "directive : TARGET names"
    p[0] = syntax.Directive("target", _at(p, 1), tuple(p[2]))


def p_file(p: Any) -> None:
    """directive : FILE count STRING
    | FILE count STRING STRING
    | FILE count STRING ',' counts"""
    path = os.path.join(p[3], p[4]) if len(p) == 5 else p[3]
    p[0] = syntax.Directive("file", _at(p, 1), (str(p[2]), path))


def p_section_name(p: Any) -> None:
    """section_name : MODIFIER
    | WORD
    | section_name MODIFIER"""


def p_pragma(p: Any) -> None:
    "pragma : PRAGMA strings ';'"
    p[0] = syntax.Pragma(tuple(p[2]))


def p_alias(p: Any) -> None:
    "declaration : ALIAS WORD ',' WORD ';'"
    p[0] = [syntax.Alias(p[2], _at(p, 2), p[4])]


# Variables


def p_module_variables(p: Any) -> None:
    "declaration : linkage variables"
    p[0] = [variable._replace(linkage=p[1]) for variable in p[2]]


def p_linkage(p: Any) -> None:
    """linkage : LINKAGE
    |"""
    p[0] = p[1][1:] if len(p) > 1 else ""


def p_variables(p: Any) -> None:
    "variables : SPACE qualifiers declarators ';'"
    common = _checked(p, 1, _ANY_TYPE, _qualified, p[2])
    p[0] = [syntax.Variable(space=p[1][1:], **common, **declarator) for declarator in p[3]]


def p_parameter(p: Any) -> None:
    "parameter : SPACE qualifiers declarator"
    p[0] = [syntax.Variable(space=p[1][1:], **_checked(p, 1, _ANY_TYPE, _qualified, p[2]), **p[3])]


def _qualified(qualifiers: list[str | int]) -> dict[str, Any]:
    """The fields of a variable that stand between its space and its name."""
    fields: dict[str, Any] = {}
    # What follows .ptr describes the memory pointed to, not the parameter.
    for word in qualifiers[: qualifiers.index(".ptr")] if ".ptr" in qualifiers else qualifiers:
        if isinstance(word, int):
            if word.bit_count() != 1:
                raise error(f"alignment {word} is not a power of two")
            fields["align"] = word
        elif word in (".v2", ".v4", ".v8"):
            fields["vector"] = int(word[2:])
        elif word != ".attribute":
            if "type" in fields:
                raise error(f"unexpected '{word}' after the type '.{fields['type']}'", word=word)
            fields["type"] = word[1:]
    if "type" not in fields:
        raise error("this declaration has no type")
    return fields


def p_qualifier(p: Any) -> None:
    """qualifier : MODIFIER
    | PTR
    | PTR SPACE
    | attribute
    attribute : ATTRIBUTE '(' attributes ')'"""
    p[0] = p[1]


def p_alignment(p: Any) -> None:
    "qualifier : ALIGN size"
    p[0] = p[2]


def p_attributes(p: Any) -> None:
    """attributes : MODIFIER
    | MODIFIER '(' counts ')'
    | attributes ',' MODIFIER
    | attributes ',' MODIFIER '(' counts ')'
    attribute_opt : attribute
    |"""


def p_declarator(p: Any) -> None:
    """declarator : WORD dimensions
    | WORD dimensions '=' expression"""
    p[0] = {"name": p[1], "position": _at(p, 1), "dimensions": tuple(p[2])}
    if len(p) == 5:
        p[0]["initializer"] = p[4]


def p_numbered_declarator(p: Any) -> None:
    "declarator : WORD '<' count '>'"
    p[0] = {"name": p[1], "position": _at(p, 1), "copies": p[3]}


def p_dimension(p: Any) -> None:
    """dimension : '[' ']'
    | '[' expression ']'"""
    p[0] = _checked(p, 1, 1, _size, p[2]) if len(p) == 4 else 0


# Functions


def p_function(p: Any) -> None:
    """declaration : header
    | header BODY"""
    p[0] = [p[1]._replace(body=p[2]) if len(p) == 3 else p[1]]


def p_header(p: Any) -> None:
    "header : linkage FUNCTION attribute_opt signature WORD signature tunings"
    p[0] = syntax.Function(p[5], _at(p, 5), p[2] == ".entry", p[1], tuple(p[4]), tuple(p[6]), dict(p[7]))


def p_parameter_list(p: Any) -> None:
    """parameter_list : '(' ')'
    | '(' parameters ')'"""
    p[0] = p[2] if len(p) == 4 else []


def p_tuning(p: Any) -> None:
    """tuning : MODIFIER
    | MODIFIER counts"""
    p[0] = [(p[1][1:], tuple(p[2]) if len(p) == 3 else ())]


# Statements


def p_scope(p: Any) -> None:
    """scope : '{' statements '}'
    | '{' statements error '}'"""
    p[0] = syntax.Scope(p[2])


def p_local_variables(p: Any) -> None:
    "statement : variables"
    p[0] = p[1]


def p_label(p: Any) -> None:
    "statement : WORD ':'"
    p[0] = [syntax.Label(p[1], _at(p, 1))]


def p_prototype(p: Any) -> None:
    "statement : WORD ':' CALLPROTOTYPE signature WORD signature tunings ';'"
    p[0] = [syntax.Prototype(p[1], _at(p, 1), tuple(p[4]), tuple(p[6]))]


def p_targets(p: Any) -> None:
    "statement : WORD ':' TARGETS declarators ';'"
    names: list[str] = []
    for item in p[4]:
        if item.get("copies", 0) > len(p.lexer.lexdata):
            raise error("this names more labels than the file holds", item["position"])
        names += [f"{item['name']}{n}" for n in range(item["copies"])] if "copies" in item else [item["name"]]
    p[0] = [syntax.Targets(p[1], _at(p, 1), p[3][1:], tuple(names))]


def p_instruction(p: Any) -> None:
    """statement : opcode operands_opt ';'
    | GUARD opcode operands_opt ';'"""
    (opcode, position), operands = p[len(p) - 3], p[len(p) - 2]
    p[0] = [syntax.Instruction(opcode, tuple(operands), p[1] if len(p) == 5 else None, position)]


def p_opcode(p: Any) -> None:
    """opcode : WORD
    | opcode MODIFIER
    | opcode SPACE
    | opcode LINKAGE"""
    p[0] = (p[1], _at(p, 1)) if len(p) == 2 else (p[1][0] + p[2], p[1][1])


# Operands


def p_atom(p: Any) -> None:
    """expression : WORD
    | NUMBER
    | NUMBERS
    | address
    | address MODIFIER"""
    p[0] = p[1]  # the modifier is .unified, which says nothing that AMD can use


def p_vector(p: Any) -> None:
    "expression : '{' operands_opt '}'"
    p[0] = Group("{}", tuple(p[2]))


def p_parentheses(p: Any) -> None:
    "expression : '(' operands_opt ')'"
    is_constant = len(p[2]) == 1 and isinstance(p[2][0], Integer | syntax.Float | Symbolic)
    p[0] = p[2][0] if is_constant else Group("()", tuple(p[2]))


def p_address(p: Any) -> None:
    "address : '[' operands ']'"
    p[0] = _checked(p, 1, syntax.Address(""), _address, *p[2])


def _address(first: Operand, *rest: Operand) -> syntax.Address:
    match first:
        case str(name):
            return syntax.Address(name, 0, rest)
        case Symbolic(name, offset, False, 0):
            return syntax.Address(name, offset, rest)
        case Integer(value):
            return syntax.Address("", value, rest)
    raise error(f"'{first}' is not an address")


def p_element(p: Any) -> None:
    "expression : WORD '[' expression ']'"
    p[0] = syntax.Element(p[1], p[3])


def p_generic(p: Any) -> None:
    "expression : WORD '(' WORD ')'"
    if p[1] != "generic":
        p.lexer.problems.append(Problem(f"expected 'generic' or a mask before '(', not '{p[1]}'", _at(p, 1)))
    p[0] = Symbolic(p[3], generic=True)


def p_mask(p: Any) -> None:
    "expression : NUMBER '(' expression ')'"
    p[0] = _checked(p, 1, p[1], constants.masked, p[1], p[3])


def p_unary(p: Any) -> None:
    """expression : '-' expression %prec UNARY
    | '+' expression %prec UNARY
    | '!' expression %prec UNARY
    | '~' expression %prec UNARY
    | '(' MODIFIER ')' expression %prec UNARY"""
    sign, operand = (p[1], p[2]) if len(p) == 3 else (p[2], p[4])
    p[0] = _checked(p, 1, operand, constants.unary, sign, operand)


def p_binary(p: Any) -> None:
    """expression : expression '*' expression
    | expression '/' expression
    | expression '%' expression
    | expression '+' expression
    | expression '-' expression
    | expression SHIFT expression
    | expression '<' expression
    | expression '>' expression
    | expression ORDER expression
    | expression EQUALITY expression
    | expression '&' expression
    | expression '^' expression
    | expression '|' expression
    | expression AND expression
    | expression OR expression"""
    p[0] = _checked(p, 2, p[1], constants.binary, p[2], p[1], p[3])


def p_conditional(p: Any) -> None:
    "expression : expression '?' expression ':' expression"
    p[0] = _checked(p, 2, p[1], constants.conditional, p[1], p[3], p[5])


# Errors and entry points

_TOKEN_NAMES = {"WORD": "a name", "NUMBER": "a number", "STRING": "a string", "MODIFIER": "a type"}


def _expectation(parser: Any) -> str:
    allowed = set(parser.action[parser.statestack[-1]])
    if {"NUMBER", "WORD"} <= allowed:
        return "an operand"
    if "PLAIN" in allowed:
        return "an instruction, a label or a declaration"
    if "VERSION" in allowed:
        return "a directive"
    if {";", ","} <= allowed:
        # After an operand the table allows every closing bracket; only the open one will do.
        opened = [
            symbol.type for symbol in parser.symstack[2:] if symbol.type in ("(", "[", "{", "statements")
        ]
        return {"(": "',' or ')'", "[": "']'", "{": "',' or '}'"}.get("".join(opened[-1:]), "',' or ';'")
    names = [
        _TOKEN_NAMES.get(token, f"'{token}'") for token in allowed if token in _TOKEN_NAMES or len(token) == 1
    ]
    return " or ".join(sorted(names)) or "a directive"


def p_error(token: Any) -> None:
    if token is None:
        raise EOFError
    lexer = token.lexer
    found = lexer.lexdata[token.lexpos : min(lexer.lexpos, token.lexpos + 60)].split()[0]
    message = f"expected {_expectation(_parser())}, found '{'{' if token.type == 'BODY' else found}'"
    lexer.problems.append(Problem(message, lexer.start + token.lexpos))
    if not lexer.in_body or len(lexer.problems) >= MAX_ERRORS:
        raise InputError


@cache
def _parser() -> Any:
    module = sys.modules[__name__]
    return yacc.yacc(module=module, tabmodule="ptx2amd.parsetab", write_tables=False, debug=False)


def _parse(source: Source, body: range | None) -> Any:
    lexer = make_lexer(source, body)

    depth = 0

    def next_token() -> Any:
        nonlocal depth
        token = lexer.token()
        if token:
            token.lexer = lexer  # PLY leaves it off single characters
            depth += _BRACKETS.get(token.type, 0)
            if depth > MAX_NESTING:
                raise error(
                    f"brackets are nested past the limit of {MAX_NESTING}", source.start + token.lexpos
                )
        return token

    tree = None
    try:
        tree = _parser().parse(lexer=lexer, tokenfunc=next_token)
    except InputError as failure:
        lexer.problems += failure.problems
    except EOFError:
        if not lexer.problems:
            end = source.start + len(source.text[: lexer.lexlen].rstrip())
            lexer.problems.append(Problem("the file ends in the middle of a statement; is it cut off?", end))
    if lexer.problems:
        raise InputError(*lexer.problems)
    return tree


def parse_module(source: Source) -> syntax.Module:
    return syntax.Module(source, _parse(source, None))


def parse_body(source: Source, body: range) -> syntax.Scope:
    return cast(syntax.Scope, _parse(source, body))


if __name__ == "__main__":
    yacc.yacc(tabmodule="ptx2amd.parsetab", outputdir=os.path.dirname(__file__), debug=False)
