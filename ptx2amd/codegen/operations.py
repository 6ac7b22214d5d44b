"""The body of one function as LLVM IR. Text is several times faster to make than `llvmlite.ir` objects."""

from .. import ir
from ..ir import VOID, Const
from ..targets import Target
from .llvm_metadata import Metadata
from .mode_register import opaque_copy, set_mode
from .spelling import TYPE, constant

_SCOPES = {scope: f' syncscope("{scope}")' for scope in ("wavefront", "workgroup", "agent")} | {"": ""}
_HINT_OPERANDS = {"nontemporal": "i32 1", "noalias.addrspace": "i32 5, i32 6"}  # "not in local memory"


def typed(value: ir.Value) -> str:
    return f"{TYPE[value.type]} {value.ref}"


class BodyWriter:
    """An opcode's method returns its right-hand side, after adding any lines that must come first."""

    def __init__(self, function: ir.Function, target: Target, metadata: Metadata) -> None:
        self.function = function
        self.target = target
        self.metadata = metadata
        self.lines: list[str] = []
        self.block = function.blocks[0]

    def write(self) -> list[str]:
        # Numbered values cost LLVM less than named ones. They must rise through the text.
        number = len(self.function.parameters)
        for block in self.function.blocks:
            block.ref = f"%{number}"
            for op in block.phis + block.ops:
                number += 1
                op.ref = f"%{number}"
                for value in op.args:
                    if type(value) is Const:
                        value.ref = constant(value)
            number += 1
        lines, has_lines = self.lines, self.metadata.origin
        for block in self.function.blocks:
            self.block = block
            lines.append(f"{self.block.ref[1:]}:")
            for op in block.phis + block.ops:
                text = _WRITERS[op.opcode](self, op)
                if has_lines:
                    text += f", !dbg {self.metadata.location(self.function, op.position)}"
                lines.append(f"  {text}" if op.type is VOID else f"  {op.ref} = {text}")
        return lines

    def temporary(self, text: str) -> str:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def _binary(self, op: ir.Op) -> str:
        x, y = op.args
        return f"{op.opcode} {op.attr or ''} {TYPE[x.type]} {x.ref}, {y.ref}"

    def _unary(self, op: ir.Op) -> str:
        return f"{op.opcode} {op.attr or ''} {typed(op.args[0])}"

    def _cast(self, op: ir.Op) -> str:
        (x,) = op.args
        return f"{op.opcode} {op.attr or ''} {TYPE[x.type]} {x.ref} to {TYPE[op.type]}"

    def _select(self, op: ir.Op) -> str:
        condition, x, y = op.args
        return f"select {typed(condition)}, {TYPE[x.type]} {x.ref}, {TYPE[y.type]} {y.ref}"

    def _vector(self, op: ir.Op) -> str:
        text = ""
        for index, element in enumerate(op.args):
            partial = self.temporary(text) if text else "poison"
            text = f"insertelement {TYPE[op.type]} {partial}, {typed(element)}, i32 {index}"
        return text

    def _extract(self, op: ir.Op) -> str:
        return f"extractelement {typed(op.args[0])}, i32 {op.attr}"

    def _field(self, op: ir.Op) -> str:
        return f"extractvalue {typed(op.args[0])}, {op.attr}"

    def _phi(self, op: ir.Op) -> str:
        pairs = (f"[{value.ref}, {block.ref}]" for value, block in zip(op.args, op.attr, strict=True))
        return f"phi {TYPE[op.type]} {', '.join(pairs)}"

    # Memory

    def _ptradd(self, op: ir.Op) -> str:
        return f"getelementptr i8, {typed(op.args[0])}, {typed(op.args[1])}"

    def _alloca(self, op: ir.Op) -> str:
        size, align = op.attr
        # LLVM keeps an array in registers only if it is indexed by whole elements.
        array = f"[{size} x i8]" if size % 4 else f"[{size // 4} x i32]"
        return f"alloca {array}, align {align}, addrspace(5)"

    def _move_stack(self, op: ir.Op) -> str:
        # An alloca of unknown size gives the function a frame pointer and the kernel a dynamic stack. It does
        # no more, as LLVM wrongly scales its address on some targets, and its size on the others.
        nothing = self.temporary('call i32 asm "", "=s,0"(i32 0)')
        space = self.temporary(f"alloca i8, i32 {nothing}, align 4, addrspace(5)")
        self.lines.append(f'  call void asm sideeffect "", "v"(ptr addrspace(5) {space})')
        return f"call void @llvm.stackrestore({typed(op.args[0])})"

    def _forget(self, op: ir.Op) -> str:
        return 'call void asm sideeffect "", "~{memory}"()'

    def _access(self, access: ir.Access, failure: str = "") -> str:
        """What follows the operands of a memory operation."""
        text = f"{_SCOPES[access.scope]} {access.ordering} {failure}" if access.ordering else ""
        text += f", align {access.align}"
        for hint in access.hints:
            text += f", !{hint} {self.metadata.group(_HINT_OPERANDS.get(hint, ''))}"
        return text

    def _load_or_store(self, op: ir.Op) -> str:
        access: ir.Access = op.attr
        what = TYPE[op.type] if op.opcode == "load" else typed(op.args[1])
        kind = (" atomic" if access.ordering else "") + " volatile" * access.volatile
        return f"{op.opcode}{kind} {what}, {typed(op.args[0])}{self._access(access)}"

    def _atomic(self, op: ir.Op) -> str:
        operands = ", ".join(map(typed, op.args))
        return f"atomicrmw {op.attr.operation} {operands}{self._access(op.attr)}"

    def _cmpxchg(self, op: ir.Op) -> str:
        failure = {"acq_rel": "acquire", "release": "monotonic"}.get(op.attr.ordering, op.attr.ordering)
        pair = self.temporary(f"cmpxchg {', '.join(map(typed, op.args))}{self._access(op.attr, failure)}")
        return f"extractvalue {{{TYPE[op.type]}, i1}} {pair}, 0"

    def _fence(self, op: ir.Op) -> str:
        return f"fence{_SCOPES[op.attr.scope]} {op.attr.ordering}"

    # Calls

    def _intrinsic(self, op: ir.Op) -> str:
        # LLVM's parser declares an intrinsic on first use, and works out its type suffixes.
        return f"call {op.attr.flags} {TYPE[op.type]} @{op.attr.name}({', '.join(map(typed, op.args))})"

    def _call(self, op: ir.Op) -> str:
        callee, *arguments = [op.attr, *op.args] if op.attr else op.args
        return f"call {TYPE[op.type]} {callee.ref}({', '.join(map(typed, arguments))}) convergent"

    def _set_mode(self, op: ir.Op) -> str:
        return set_mode(op.attr)

    def _opaque_copy(self, op: ir.Op) -> str:
        return opaque_copy(op, self.temporary)

    # Terminators

    def _branch(self, op: ir.Op) -> str:
        labels = [f"label {successor.ref}" for successor in self.block.successors]
        return "br " + ", ".join([*map(typed, op.args), *labels])

    def _return(self, op: ir.Op) -> str:
        if not op.args:
            return "ret void"
        record, type = "poison", TYPE[self.function.result]
        for index, word in enumerate(op.args):
            record = self.temporary(f"insertvalue {type} {record}, {typed(word)}, {index}")
        return f"ret {type} {record}"

    def _unreachable(self, op: ir.Op) -> str:
        return "unreachable"


_OPCODES = {
    "add sub mul udiv sdiv urem srem and or xor shl lshr ashr icmp": BodyWriter._binary,
    "fadd fsub fmul fdiv fcmp": BodyWriter._binary,
    "zext sext trunc bitcast fpext fptrunc sitofp uitofp fptosi fptoui": BodyWriter._cast,
    "pin veil": BodyWriter._opaque_copy,
    "ptrtoint inttoptr addrspacecast": BodyWriter._cast,
    "fneg freeze": BodyWriter._unary,
    "load store": BodyWriter._load_or_store,
    "jump branch": BodyWriter._branch,
    "select": BodyWriter._select,
    "vector": BodyWriter._vector,
    "extract": BodyWriter._extract,
    "field": BodyWriter._field,
    "phi": BodyWriter._phi,
    "ptradd": BodyWriter._ptradd,
    "alloca": BodyWriter._alloca,
    "move_stack": BodyWriter._move_stack,
    "forget": BodyWriter._forget,
    "atomic": BodyWriter._atomic,
    "cmpxchg": BodyWriter._cmpxchg,
    "fence": BodyWriter._fence,
    "intrinsic": BodyWriter._intrinsic,
    "call": BodyWriter._call,
    "set_mode": BodyWriter._set_mode,
    "return": BodyWriter._return,
    "unreachable": BodyWriter._unreachable,
}
_WRITERS = {opcode: writer for opcodes, writer in _OPCODES.items() for opcode in opcodes.split()}
