"""A valid statement for any spelling of any declared form."""

import random
import re

import ptx2amd.lower.instructions  # noqa: F401
from ptx2amd.lower.forms import FORMS, Match
from tests.matrix.fragments import BITS

# Each statement reads and writes registers of its own kernel, which come from memory and go back there.
WIDTHS = (8, 16, 32, 64, 128)
COUNT = 9
PER_KERNEL = 24
CALLEES = (
    ".func callee() { ret; } .func (.param .align 16 .b8 r[16]) passing(.param .align 16 .b8 a[16]) { ret; }"
)


def register(type, number):
    if type.name == "pred":
        return f"%p{number}"
    return f"%b{max(type.bits, 8)}_{number}"


def fragment(kind, size):
    step = 64 if kind == "f64" else 32
    return "{" + ", ".join(f"%b{step}_{n % COUNT}" for n in range(size // step)) + "}"


def matrix_operands(spelling, m):
    rows, columns, depth = map(int, re.findall(r"\d+", m.shape))
    elements = {"a": rows * depth, "b": columns * depth, "c": rows * columns, "d": rows * columns}
    threads = 8 if m.opcode == "mma" and m.shape == "m8n8k4" and ".f16" in spelling else 32

    def one(name, type):
        kind = type.name if type else "f16"
        repeats = m.opcode == "wmma" and kind == "f16" and name in "ab"
        return fragment(kind, 256 if repeats else elements[name] * BITS[kind] // threads)

    if "matrix" in vars(m):
        return [one(m.matrix, m.type)]
    return [*map(one, "dabc", (m.dtype, m.atype, m.btype, m.ctype))]


def written_as_is(spelling, m):
    """The operands that the notation marks with ? or #, in order."""
    opcode = m.opcode
    if opcode in ("mma", "wmma"):
        return matrix_operands(spelling, m)
    if opcode == "st" and ".bulk" not in spelling:
        names = [register(m.type, n) for n in range(int(m.vec[1:] or 1))]
        return ["{" + ", ".join(names) + "}" if m.vec else names[0]]
    if opcode == "mov":
        return [register(m.type, 0), register(m.type, 1)]
    if opcode == "cp":
        return ["16", "%b32_1", "%b64_1"]
    constants = {
        "st": ["%b64_1", "0"], "call": ["callee"], "bra": ["next"], "brx": ["table"], "pmevent": ["3"],
        "setmaxnreg": ["64"], "alloca": ["8"], "lop3": ["0x96"],
    }  # fmt: skip
    return constants.get(opcode) or (
        ["%b32_0", "%b32_1", "%b32_2", "%b32_3"] if opcode[0] == "v" else ["128"]
    )


def statement(form, spelling):
    opcode, *words = spelling.split(".")
    m = form.modifiers(opcode, form.fill(words))
    has_policy = "L2::cache_hint" in words

    def is_given(text, optional):
        if "policy" in text:
            return has_policy
        return not optional or (opcode == "cp" and "read" in text)

    notations = [text for text, optional in form.operands if is_given(text, optional)]
    match = Match(form, m, len(notations))
    as_is, numbers = (
        iter(written_as_is(spelling, m) if re.search("[?#]", form.notation) else ()),
        iter(range(99)),
    )

    def operand(rule):
        if rule.kind in ("?", "#"):
            return next(as_is)
        if rule.kind == "[":
            return "[argument]" if "param" in spelling and "cvta" not in spelling else f"[%b64_{COUNT - 1}]"
        names = [register(rule.type, next(numbers) % (COUNT - 1)) for _ in range(rule.length or 1)]
        return (
            "{" + ", ".join(names) + "}"
            if rule.length > 1 or opcode.endswith("matrix") * rule.length
            else names[0]
        )

    results = ["|".join(map(operand, match.destinations))] if match.destinations else []
    text = f"{spelling} {', '.join([*results, *map(operand, match.sources)])};"
    if "[argument]" in text:
        if "entry" in spelling or opcode == "prefetch":
            return text
        order = (
            f"{text} call (result), passing, (inner);"
            if opcode == "st"
            else f"call (inner), passing, (result); {text}"
        )
        return f"{{ .param .align 16 .b8 inner[16]; .param .align 16 .b8 result[16]; {order} }}".replace(
            "argument", "inner"
        )
    if opcode in ("bra", "brx"):
        table = "table: .branchtargets next; " * (opcode == "brx")
        return f"{{ {table}@%p0 {text} next: }}"
    return f"@%p0 {text}" if opcode in ("ret", "exit", "trap") else text


def statements(most):
    """For each form, up to `most` spellings, and then more until every word of it has been used."""
    found = []
    for opcode, forms in FORMS.items():
        for form in forms:
            spellings, seen = list(form.spellings(opcode)), set()
            random.Random(0).shuffle(spellings)
            for number, spelling in enumerate(spellings):
                words = set(enumerate(reversed(spelling.split(".")[-2:]))) | set(spelling.split("."))
                if number < most or not words <= seen:
                    found.append(statement(form, spelling))
                    seen |= words
    return found


def module(header, texts):
    """The text, and the line of each statement."""
    widths = [width for width in WIDTHS if width < 128 or ".version 9" in header]
    declarations = (
        "".join(f".reg .b{width} %b{width}_<{COUNT}>; " for width in widths) + f".reg .pred %p<{COUNT}>;"
    )
    lines, places = [header, CALLEES], []
    for first in range(0, len(texts), PER_KERNEL):
        lines.append(f".entry k{first}(.param .align 16 .b8 argument[16]) {{ {declarations} .reg .b64 all;")
        lines.append("ld.param.u64 all, [argument];")
        for text in texts[first : first + PER_KERNEL]:
            names = list(enumerate(dict.fromkeys(re.findall(r"%(p|b\d+_)(\d)", text))))
            before = after = ""
            for n, (kind, number) in names:
                name, place = f"%{kind}{number}", f"[all+{16 * n}]"
                if kind == "p":
                    before += f"ld.global.b32 %b32_8, {place}; setp.ne.b32 {name}, %b32_8, 0; "
                    after += f"@{name} st.global.b32 {place}, 1; "
                else:
                    before += f"ld.global.{kind[:-1]} {name}, {place}; "
                    after += f"st.global.{kind[:-1]} {place}, {name}; "
            lines += [before, text, after]
            places.append(len(lines) - 1)
        lines.append("}")
    return "\n".join(lines) + "\n", places
