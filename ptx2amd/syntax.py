"""The syntax tree. It records what was written; names and opcodes mean nothing yet.

Operands carry no position, so that equal ones can be shared. A plain name is a `str`.
"""

from typing import NamedTuple

from .diagnostics import Source


class Integer(NamedTuple):
    value: int  # within .s64, or within .u64 if unsigned
    unsigned: bool = False

    def __str__(self) -> str:
        return f"{self.value}{'U' * self.unsigned}"


class Float(NamedTuple):
    bits: int
    width: int  # 32 for 0f literals, 64 for all others

    def __str__(self) -> str:
        return f"0f{self.bits:08X}" if self.width == 32 else f"0d{self.bits:016X}"


class Symbolic(NamedTuple):
    """An address that only the linker knows: `x+8`, `generic(x)`, or one byte of it, `0xff00(x)`."""

    name: str
    offset: int = 0
    generic: bool = False
    mask: int = 0

    def __str__(self) -> str:
        text = (f"generic({self.name})" if self.generic else self.name) + f"+{self.offset}"
        return f"{self.mask:#x}({text})" if self.mask else text


class Address(NamedTuple):
    """`[base+offset]`. Textures and tensor copies put more operands inside the brackets."""

    base: str  # empty for an absolute address
    offset: int = 0
    rest: tuple[Operand, ...] = ()

    def __str__(self) -> str:
        return "[" + ", ".join([f"{self.base}+{self.offset}".lstrip("+"), *map(str, self.rest)]) + "]"


class Element(NamedTuple):
    """`array[index]`, counted in elements."""

    array: str
    subscript: Operand

    def __str__(self) -> str:
        return f"{self.array}[{self.subscript}]"


class Negated(NamedTuple):
    sign: str  # "!" on a predicate, "-" on an operand of vmad
    name: str

    def __str__(self) -> str:
        return self.sign + self.name


class Group(NamedTuple):
    """Operands in braces (a vector), in parentheses (a call's list), or joined by a bar (`d|p`)."""

    kind: str  # "{}", "()" or "|"
    items: tuple[Operand, ...]

    def __str__(self) -> str:
        if self.kind == "|":
            return "|".join(map(str, self.items))
        return self.kind[0] + ", ".join(map(str, self.items)) + self.kind[1]


type Operand = str | Integer | Float | Symbolic | Address | Element | Negated | Group


class Instruction(NamedTuple):
    opcode: str  # with its modifiers: "ld.global.u32"
    operands: tuple[Operand, ...]
    guard: str | Negated | None
    position: int


class Variable(NamedTuple):
    """One declared name. Words are kept without their dots."""

    name: str
    position: int
    space: str
    type: str
    vector: int = 1
    align: int = 0
    dimensions: tuple[int, ...] = ()  # 0 where a size was left out
    copies: int | None = None  # `%r<n>` declares %r0 to %r(n-1)
    initializer: Operand | None = None
    linkage: str = ""

    @property
    def is_definition(self) -> bool:
        return self.linkage != "extern"


class Label(NamedTuple):
    name: str
    position: int


class Prototype(NamedTuple):
    """`name: .callprototype (returns) _ (parameters);`"""

    name: str
    position: int
    returns: tuple[Variable, ...]
    parameters: tuple[Variable, ...]


class Targets(NamedTuple):
    """`name: .branchtargets ...;` or `name: .calltargets ...;`"""

    name: str
    position: int
    kind: str
    targets: tuple[str, ...]


class Pragma(NamedTuple):
    strings: tuple[str, ...]


class Loc(NamedTuple):
    """`.loc`: where in the CUDA source the instructions after `position` came from."""

    file: int
    line: int
    column: int
    position: int


class Scope(NamedTuple):
    statements: list[Statement]


type Statement = Instruction | Variable | Label | Prototype | Targets | Pragma | Loc | Scope


class Function(NamedTuple):
    name: str
    position: int
    is_kernel: bool
    linkage: str
    returns: tuple[Variable, ...]
    parameters: tuple[Variable, ...]
    directives: dict[str, tuple[int, ...]]  # "maxntid": (256, 1, 1), "noreturn": ()
    body: range | None = None  # the positions of its text, which `parse_body` reads when it is needed

    @property
    def is_definition(self) -> bool:
        return self.body is not None


class Alias(NamedTuple):
    name: str
    position: int
    aliasee: str


class Directive(NamedTuple):
    """`.version`, `.target`, `.address_size` or `.file`."""

    name: str
    position: int
    values: tuple[str, ...]


type Declaration = Variable | Function | Alias | Directive | Pragma


class Module(NamedTuple):
    source: Source
    declarations: list[Declaration]
