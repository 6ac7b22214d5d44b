"""Our IR: functions of blocks of typed operations, in SSA form.

Opcodes, with what `Op.attr` holds for each:

    add sub mul udiv sdiv urem srem and or xor shl lshr ashr    flags ("nuw", "nsw", ...) or None
    fadd fsub fmul fdiv fneg                                    flags ("contract", ...) or None
    icmp fcmp                                                   the predicate ("slt", "oeq", ...)
    zext sext trunc bitcast fpext fptrunc sitofp uitofp fptosi fptoui ptrtoint inttoptr addrspacecast
    select freeze  vector (of its arguments)  ptradd (pointer, bytes)
    extract (from a vector)  field (of a call's or an intrinsic's results)     the index
    load (pointer)  store (pointer, value)  atomic (pointer, value)
        cmpxchg (pointer, expected, value; gives the old value)  fence         an `Access`
    alloca (size, alignment)  parameter (index)  phi (the predecessor of each argument)
    move_stack (the wave's new stack pointer, as `llvm.stacksave` gives it; a return moves it back)
    forget (no code, but LLVM must take it that any memory has changed)
    intrinsic (an `Intrinsic`)  call (the `Function`; or None, and the first argument is its address)
    collective (member mask, operands; a `Collective`)  barrier (name, count or 0; a `Barrier`)
    set_mode (a `Mode`)  pin (a copy that LLVM can neither move nor see through; with no argument, a mark)
    veil (a copy that LLVM may move, but cannot see through)
    jump  branch (condition)  return (words)  unreachable

Arithmetic means what it does in LLVM, so an oversized shift or a division by zero must never be built.
A block's last operation is its terminator, and no block names a successor twice. A loop has one way in.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from .diagnostics import NOWHERE
from .targets import MAX_THREADS, Target


class Type:
    """Types are made once, so compare them with `is`."""

    __slots__ = ("bits", "kind", "members", "name", "scalar")

    def __init__(self, name: str, kind: str, bits: int, members: tuple[Type, ...] = ()) -> None:
        self.name = name
        self.kind = kind  # "int", "float", "pointer", "vector", "record" or "void"
        self.bits = bits
        self.members = members  # the type of each element or field
        self.scalar: Type = members[0] if members else self  # a vector's element, or itself

    def __repr__(self) -> str:
        return self.name


@cache
def int_type(bits: int) -> Type:
    return Type(f"i{bits}", "int", bits)


@cache
def vector_type(element: Type, count: int) -> Type:
    return Type(f"{element}x{count}", "vector", element.bits * count, (element,) * count)


@cache
def record_type(*fields: Type) -> Type:
    return Type("{" + ", ".join(map(str, fields)) + "}", "record", sum(f.bits for f in fields), fields)


VOID = Type("void", "void", 0)
I1, I8, I16, I32, I64, I128 = map(int_type, (1, 8, 16, 32, 64, 128))
F16, BF16 = Type("f16", "float", 16), Type("bf16", "float", 16)
F32, F64 = Type("f32", "float", 32), Type("f64", "float", 64)
FRACTION_BITS = {F16: 10, BF16: 7, F32: 23, F64: 52}
# A pointer's type is its address space.
GENERIC, GLOBAL, CONSTANT = (Type(f"ptr.{name}", "pointer", 64) for name in ("generic", "global", "const"))
SHARED, LOCAL = Type("ptr.shared", "pointer", 32), Type("ptr.local", "pointer", 32)


class Mode(NamedTuple):
    """The fields of the MODE register, as the hardware encodes them. None means "any"."""

    round32: int | None = None
    round64: int | None = None  # f16 and f64 share their fields
    denormals32: int | None = None
    denormals64: int | None = None

    def __str__(self) -> str:
        names = (("rn", "rp", "rm", "rz"),) * 2 + (("flush", "", "", "keep"),) * 2
        fields = zip(self._fields, names, self, strict=True)
        return " ".join(f"{field}={words[value]}" for field, words, value in fields if value is not None)


NEAREST, UP, DOWN, ZERO = range(4)
FLUSH, KEEP = 0, 3
DEFAULT_MODE = Mode(NEAREST, NEAREST, KEEP, KEEP)


class Access(NamedTuple):
    """How memory is touched. Orderings and scopes have LLVM's names."""

    align: int = 1
    volatile: bool = False
    ordering: str = ""  # empty if not atomic
    scope: str = ""  # "wavefront", "workgroup", "agent"; empty is the whole system
    operation: str = ""  # of an atomic: "add", "umax", "xchg", ...
    hints: tuple[str, ...] = ()  # "invariant.load", "nontemporal", ...
    # Of a cmpxchg: its loop is our own, and goes round only when another thread has won
    retries: bool = False
    bounds: tuple[int, int] | None = None  # of a value that the loader gives, and that never changes


class Intrinsic(NamedTuple):
    """An LLVM intrinsic, named without its type suffixes, and what our passes must know of it."""

    name: str
    effect: bool = False  # it touches memory or other state: never dropped, moved or run speculatively
    convergent: bool = False  # its result or effect depends on which lanes run it together
    lanes: str = "follow"  # the result is "uniform" over a wave, may "differ", or will "follow" its arguments
    flags: str = ""  # fast-math flags
    bounds: tuple[int, int] | None = None  # the least and the greatest that it gives


class Collective(NamedTuple):
    """Something that lanes do together. It stays whole until `warps` has brought them together."""

    name: str
    expand: (
        Callable[..., Value | None] | None
    )  # given a builder and the arguments; None leaves it to `matrix`
    aligned: bool = False  # all members run this very operation; else any with the same name and mask will do
    whole_warp: bool = False  # lanes with the same mask get the same result
    detail: Any = None  # for `matrix`


class Barrier(NamedTuple):
    waits: bool
    aligned: bool  # a warp runs it as one


class Value:
    __slots__ = ("ref", "type")
    type: Type
    ref: str  # scratch space for whoever is printing the IR
    opcode = ""  # only an `Op` has one


class Const(Value):
    """A constant of any type, held as its bits."""

    __slots__ = ("bits",)

    def __init__(self, type: Type, bits: int) -> None:
        self.type = type
        self.bits = bits & ((1 << type.bits) - 1)
        self.ref = ""

    @property
    def signed(self) -> int:
        return self.bits - (self.bits >> self.type.bits - 1 << self.type.bits)


class Unused(Value):
    """An argument that cannot affect the result, and so needs no register."""

    def __init__(self, type: Type) -> None:
        self.type, self.ref = type, "poison"


class Op(Value):
    __slots__ = ("args", "attr", "mode", "opcode", "position")

    def __init__(
        self, opcode: str, type: Type, args: list[Value], attr: Any = None, position: int = NOWHERE
    ) -> None:
        self.opcode = opcode
        self.type = type
        self.args = args
        self.attr = attr
        self.position = position
        self.mode: Mode | None = None  # what the operation needs of the MODE register

    @property
    def name(self) -> str:
        """The name of its intrinsic, or else its opcode."""
        name: str = self.attr.name if self.opcode == "intrinsic" else self.opcode
        return name

    @property
    def has_effect(self) -> bool:
        """Whether it must run even if nothing uses its result."""
        if self.opcode == "intrinsic":
            return bool(self.attr.effect)
        if self.opcode == "collective":
            return self.type is VOID or not self.attr.aligned  # another may be waiting to pair with it
        if self.opcode == "load":
            return bool(self.attr.volatile or self.attr.ordering)
        return self.opcode in _EFFECTS

    @property
    def can_speculate(self) -> bool:
        """Whether lanes that did not ask for it may run it too."""
        if self.opcode == "intrinsic":
            return not (self.attr.effect or self.attr.convergent)
        return self.opcode not in _EFFECTS and self.opcode != "load"


TERMINATORS = frozenset(("jump", "branch", "return", "unreachable"))
_EFFECTS = TERMINATORS | {
    *("store", "atomic", "cmpxchg", "fence", "call", "set_mode", "move_stack", "forget"),
    *("collective", "barrier"),
}
MAY_HAVE_EFFECT = _EFFECTS | {"intrinsic", "load"}


class Block:
    __slots__ = ("label", "ops", "phis", "ref", "successors")
    ref: str

    def __init__(self, label: str = "") -> None:
        self.label = label  # from the source, for dumps
        self.phis: list[Op] = []
        self.ops: list[Op] = []
        self.successors: list[Block] = []


class Symbol(Value):
    """Something with a name in the code object. As a value, it is its own address."""

    __slots__ = ("name", "position")
    name: str
    position: int


class Relocation(NamedTuple):
    """An address inside a variable's first value."""

    offset: int
    symbol: Symbol
    addend: int


class Variable(Symbol):
    def __init__(self, name: str, position: int, space: Type, size: int, align: int) -> None:
        self.name, self.position, self.type = name, position, space
        self.size = size  # 0 for dynamic shared memory
        self.align = align
        self.defined = False  # in this module, rather than in another that is linked with it
        self.data = b""  # zeros follow
        self.relocations: list[Relocation] = []


class Function(Symbol):
    """A kernel, or a device function, whose parameters and results are all 32-bit words."""

    def __init__(self, name: str, position: int, is_kernel: bool, target: Target) -> None:
        self.name, self.position, self.type = name, position, GENERIC
        self.is_kernel = is_kernel
        self.target = target
        self.parameters: list[Op] = []  # a kernel's are pointers to its arguments
        self.layout: list[tuple[int, int, int]] = []  # the offset, size and alignment of each kernel argument
        self.result = VOID
        self.blocks: list[Block] = []  # the entry first
        self.exported = False  # kept even if nothing calls it
        self.address_taken = False
        self.max_threads = MAX_THREADS
        self.block_shape: tuple[int, ...] | None = None  # where every launch must have this one
        self.directives: dict[str, tuple[int, ...]] = {}
        self.entry_mode = DEFAULT_MODE
        self.steady_mode: Mode | None = None  # what holds throughout; None if the whole module is default
        self.writes_mode = False

    def operations(self) -> Iterator[Op]:
        for block in self.blocks:
            yield from block.phis
            yield from block.ops

    def find(self, *opcodes: str) -> list[Op]:
        """Its operations, other than phis, with any of these opcodes."""
        wanted = set(opcodes)
        return [op for block in self.blocks for op in block.ops if op.opcode in wanted]

    def returning(self) -> list[Block]:
        return [block for block in self.blocks if block.ops and block.ops[-1].opcode == "return"]

    def replace_uses(self, replacements: dict[Value, Value]) -> None:
        """Make every operation use `replacements[value]` for `value`, following chains of them."""
        if not replacements:
            return
        is_untouched = replacements.keys().isdisjoint
        for op in self.operations():
            while not is_untouched(op.args):
                op.args = [replacements.get(value, value) for value in op.args]


class Module:
    """Kernels, with all that they call: what one LLVM run compiles."""

    def __init__(self) -> None:
        self.functions: list[Function] = []
        self.variables: list[Variable] = []
        self.has_matrices = False  # some function has a collective for `matrix`
        self.prints = False  # some function needs HIP's printf buffer

    def own_variable(self, name: str, space: Type, size: int, position: int) -> Variable:
        """One that the compiler needs for itself, made on first use. In global memory it starts as zeros."""
        name = f"ptx2amd.{name}"
        variable = next((variable for variable in self.variables if variable.name == name), None)
        if variable is None:
            self.variables.append(variable := Variable(name, position, space, size, 16))
            variable.defined = space is not SHARED
        return variable
