"""Instruction forms, declared in the manual's notation, and the matching of opcodes against them.

    @instruction("add{.rnd}{.ftz}.type d, a, b", rnd=".rn .rz", type=".f32 .f64")
    def add(b: Lowering, m: Modifiers, x: Value, y: Value) -> Value: ...

Modifiers. `.name` is required and `{.name}` optional. A name given as a keyword is a choice of words;
any other stands for itself. Types and matrix layouts match by position and the rest in any order, as
in ptxas. `m.name` is the word used, without its dot, or "" if there was none; types are `PtxType`s.
`and|or.type` declares several opcodes, which `m.opcode` tells apart.

Operands. The lowering gets each source, already read and checked, and returns the destination's value.

    a            of the instruction's type: `.type`, else its last one
    a:u32        of that type      a:atype  of that modifier's      a:wide  of twice the instruction's
    a+           may sit in a wider register, as for ld, st and cvt
    a*4  a*vec   a list, from a vector of that length, or of the length that the modifier `vec` names
    {!}a         a predicate, which may be negated
    [a]          a `syntax.Address`; `b.locate` turns it into a pointer
    #a           an `int`, which must be written as a constant
    ?a           the syntax as written, for `b.read` or, if it is the destination, `b.write`
    a{, c}       optional; None if left out
    d  p  d{|p}  a first operand named d or p is the destination; for a pair, return a tuple, or yield
                 the two, so that the second is built only if it is wanted
"""

import itertools
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..diagnostics import InputError, error, suggestion
from .refusals import INSTRUCTIONS, refused_instruction
from .types import PRED, TYPES, PtxType

Lower = TypeVar("Lower", bound=Callable[..., Any])
_POSITIONAL = {*TYPES, "row", "col"}
_OPERAND = r"(?P<kind>[\[#?]|\{!\}|)(?P<name>\w+)\]?(?::(?P<type>\w+))?(?P<wider>\+?)(?:\*(?P<count>\w+))?"


class Modifiers:
    """The modifiers of one spelling of an instruction, by the names in its declaration."""

    opcode: str

    if TYPE_CHECKING:  # at run time it would slow every read

        def __getattr__(self, name: str) -> Any: ...


class Slot(NamedTuple):
    name: str
    words: tuple[str, ...]
    optional: bool


class OperandRule(NamedTuple):
    kind: str  # "" for a value; else the mark that it has in the notation
    type: PtxType
    wider: bool
    length: int  # of its vector; 0 for a scalar


class Form:
    def __init__(
        self,
        notation: str,
        choices: dict[str, str],
        lower: Callable[..., Any],
        valid: Callable[[Modifiers], object] | None,
        writes: str,
    ) -> None:
        self.notation = notation
        self.choices = choices
        self.lower = lower
        self.valid = valid
        self.writes = writes

    @cached_property
    def slots(self) -> list[Slot]:
        head = self.notation.partition(" ")[0]
        return [
            Slot(name, tuple(word[1:] for word in self.choices.get(name, f".{name}").split()), bool(brace))
            for brace, name in re.findall(r"(\{?)\.([\w:]+)", head)
        ]

    @cached_property
    def operands(self) -> list[tuple[str, bool]]:
        """The notation of each operand, and whether it is optional."""
        required, *optional = self.notation.partition(" ")[2].split("{, ")
        return [(text, False) for text in required.split(", ") if text] + [
            (text.removesuffix("}"), True) for text in optional
        ]

    def fill(self, words: list[str]) -> dict[str, str] | None:
        """The word for each slot, if `words` spell this form."""
        filled: dict[str, str] = {}
        ordered = iter([slot for slot in self.slots if slot.words[0] in _POSITIONAL])
        for word in words:
            slots = ordered if word in _POSITIONAL else self.slots
            slot = next((slot for slot in slots if word in slot.words and slot.name not in filled), None)
            if slot is None:
                return None
            filled[slot.name] = word
        return filled if all(slot.optional or slot.name in filled for slot in self.slots) else None

    def modifiers(self, opcode: str, filled: dict[str, str]) -> Modifiers | None:
        modifiers = Modifiers()
        # One function may lower several forms, and ask about a modifier that only another has.
        named = {slot.name: "" for form in _FORMS_OF[self.lower] for slot in form.slots} | filled
        modifiers.__dict__ = {sys.intern(name): TYPES.get(word, word) for name, word in named.items()}
        modifiers.opcode = opcode
        return modifiers if self.valid is None or self.valid(modifiers) else None

    def spellings(self, opcode: str) -> Iterator[str]:
        """Every opcode that this form accepts, with its modifiers in the declared order."""
        for words in itertools.product(*(("",) * slot.optional + slot.words for slot in self.slots)):
            filled = {slot.name: word for slot, word in zip(self.slots, words, strict=True) if word}
            if self.modifiers(opcode, filled):
                yield ".".join([opcode, *filled.values()])


class Match:
    """A form, worked out for one spelling and one number of operands."""

    def __init__(self, form: Form, modifiers: Modifiers, operand_count: int) -> None:
        self.form = form
        self.modifiers = modifiers
        self.opcode = modifiers.opcode
        notations = [text for text, _ in form.operands]
        self.missing = [None] * (len(notations) - operand_count)
        self.defines = bool(
            notations and re.match(r"\??[dp]\b", notations[0])
        )  # its first operand is written
        self.destinations: list[OperandRule] = []
        self.needs_pair = False
        if self.defines and notations[0][0] != "?":
            self.needs_pair = "|" in notations[0] and "{|" not in notations[0]
            self.destinations = [self._rule(text) for text in re.split(r"\{?\|", notations[0].rstrip("}"))]
        self.sources = [self._rule(text) for text in notations[bool(self.destinations) : operand_count]]
        # Most instructions take single values and give one, which spares them a look at each rule.
        self.is_scalar = len(self.destinations) == 1 and all(
            rule.kind in ("", "{!}") and not (rule.length or rule.wider)
            for rule in self.destinations + self.sources
        )
        self.source_types = [rule.type for rule in self.sources]

    def _rule(self, notation: str) -> OperandRule:
        parts = re.fullmatch(_OPERAND, notation)
        assert parts, f"bad operand '{notation}' in '{self.form.notation}'"
        named = vars(self.modifiers)
        types = [named[slot.name] for slot in self.form.slots if isinstance(named[slot.name], PtxType)]
        type = named.get("type") or (types[-1] if types else TYPES["b32"])
        if parts["type"] == "wide":
            type = TYPES[f"{type.kind}{type.bits * 2}"]
        elif parts["type"]:
            type = named.get(parts["type"]) or TYPES[parts["type"]]
        elif parts["kind"] == "{!}" or parts["name"] in ("p", "q"):
            type = PRED
        count = parts["count"] or "0"
        length = int(count) if count.isdigit() else int(named[count][1:] or 1)
        return OperandRule(parts["kind"], type, bool(parts["wider"]), length)


FORMS: dict[str, list[Form]] = {}
_FORMS_OF: dict[Callable[..., Any], list[Form]] = {}


def instruction(
    notation: str,
    *,
    valid: Callable[[Modifiers], object] | None = None,
    writes: str = "",
    **choices: str,
) -> Callable[[Lower], Lower]:
    """Declare a form of an instruction; stack the decorator for several.

    `valid` rules out combinations of modifiers that the notation allows. `writes` names a hidden
    register (`b.hidden(name)`), such as the carry flag, that the instruction may set.
    """

    def declare(lower: Lower) -> Lower:
        form = Form(notation, choices, lower, valid, writes)
        _FORMS_OF.setdefault(lower, []).append(form)
        for opcode in notation.partition(" ")[0].partition(".")[0].rstrip("{").split("|"):
            FORMS.setdefault(opcode, []).append(form)
        return lower

    return declare


@cache
def match(spelling: str, operand_count: int) -> Match:
    opcode, *words = spelling.split(".")
    spelt = []
    for form in FORMS.get(opcode, ()):
        filled = form.fill(words)
        if filled is not None and (modifiers := form.modifiers(opcode, filled)):
            if sum(not optional for _, optional in form.operands) <= operand_count <= len(form.operands):
                return Match(form, modifiers, operand_count)
            spelt.append(form)
    if spelt:
        shapes = " or ".join(f"'{form.notation.partition(' ')[2]}'" for form in spelt)
        expected = re.sub(r"[?#+]|[:*]\w+", "", shapes).replace("''", "none")
        raise error(f"'{spelling}' has {operand_count} operands; expected {expected}")
    raise refused_instruction(opcode, words) or _mismatch(spelling, opcode, words)


def _mismatch(spelling: str, opcode: str, words: list[str]) -> InputError:
    if opcode not in FORMS:
        refused = (name for refusal in INSTRUCTIONS for name in refusal.opcodes.split())
        return error(f"unknown instruction '{opcode}'{suggestion(opcode, {*FORMS, *refused})}")
    slots = [slot for form in FORMS[opcode] for slot in form.slots]
    known = {word for slot in slots for word in slot.words}
    for word in words:
        if word in TYPES and word not in known:
            types = ", ".join(f".{name}" for name in TYPES if name in known)
            expected = f"; expected one of {types}" if types else ""
            return error(f"'{opcode}' does not take the type '.{word}'{expected}", word=f".{word}")
        if word not in known:
            hint = suggestion(f".{word}", (f".{name}" for name in known))
            return error(f"'{opcode}' does not take the modifier '.{word}'{hint}", word=f".{word}")
    nearest = max(FORMS[opcode], key=lambda form: sum(any(w in s.words for s in form.slots) for w in words))
    shown = "".join(
        ("{%s}" if slot.optional else "%s" if len(slot.words) == 1 else "(%s)")
        % "|".join(f".{word}" for word in slot.words)
        for slot in nearest.slots
    )
    return error(f"'{spelling}' is not a form of '{opcode}'; the nearest is {opcode}{shown}")
