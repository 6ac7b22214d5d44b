"""A module of our IR as LLVM IR text."""

from .. import ir
from ..targets import Target
from .attributes import Attributes
from .llvm_metadata import FindOrigin, Metadata
from .operations import BodyWriter, typed
from .spelling import TYPE, quoted, symbol_name
from .tuning import tuning_attributes

TRIPLE = "amdgcn-amd-amdhsa"
DATA_LAYOUT = (
    "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-"
    "p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-"
    "v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
)
_UNUSED_FORMAT = '!"0:0:0,unused"'


def emit_module(module: ir.Module, target: Target, origin: FindOrigin | None = None) -> str:
    """With `origin`, each operation carries the line that it gives."""
    metadata = Metadata(origin)
    groups: dict[str, str] = {}
    for symbol in (*module.variables, *module.functions):
        symbol.ref = symbol_name(symbol)
    lines = [f'target datalayout = "{DATA_LAYOUT}"', f'target triple = "{TRIPLE}"', ""]
    lines += map(_variable, module.variables)
    attributes = Attributes(module)
    for function in module.functions:
        group = groups.setdefault(
            " ".join(
                [
                    attributes.of(function),
                    *tuning_attributes(function, target),
                    f'"target-cpu"="{target.name}"',
                ]
            ),
            f"#{len(groups)}",
        )
        heading = f"{_signature(function)} {group}"
        if function.block_shape:
            heading += " !reqd_work_group_size " + metadata.group(
                ", ".join(f"i32 {n}" for n in function.block_shape)
            )
        if origin:
            heading += f" !dbg {metadata.subprogram(function)}"
        lines += ["", heading + " {", *BodyWriter(function, target, metadata).write(), "}"]
    lines += ["", *(f"attributes {number} = {{ {text} }}" for text, number in groups.items())]
    if module.prints:
        # The loader gives a buffer only if this table has an entry. Our records carry their own formats.
        lines.append(f"!llvm.printf.fmts = !{{{metadata.group(_UNUSED_FORMAT)}}}")
    return "\n".join(lines + metadata.lines()) + "\n"


def _signature(function: ir.Function) -> str:
    for index, parameter in enumerate(function.parameters):
        parameter.ref = f"%{index}"
    if function.is_kernel:
        # `byref` puts each argument at CUDA's offset, whatever its type, and gives it an address.
        parameters = [
            f"ptr addrspace(4) byref([{size} x i8]) align {align} %{index}"
            for index, (_, size, align) in enumerate(function.layout)
        ]
        return f"define protected amdgpu_kernel void {function.ref}({', '.join(parameters)})"
    # Each unit has its own copy of what it calls. Where the address matters, the linker keeps one.
    linkage = "weak_odr hidden" if function.address_taken or function.exported else "internal"
    words = ", ".join(map(typed, function.parameters))
    return f"define {linkage} {TYPE[function.result]} {function.ref}({words})"


def _variable(variable: ir.Variable) -> str:
    space = TYPE[variable.type].removeprefix("ptr ")
    array = f"[{variable.size} x i8]"
    if variable.type is ir.SHARED:
        text = (
            f"internal {space} global {array} poison" if variable.size else f"external {space} global {array}"
        )
    elif not variable.defined:
        text = f"external protected {space} global {array}"
    else:
        # The host may write it, so its first value is no constant.
        # It is weak because one declared inside a function is in every unit that calls the function.
        text = f"weak_odr protected {space} externally_initialized global {_initial_value(variable)}"
    return f"{variable.ref} = {text}, align {variable.align}"


def _initial_value(variable: ir.Variable) -> str:
    fields: list[tuple[str, str]] = []
    done = 0

    def add_bytes(end: int) -> None:
        content = variable.data[done:end].rstrip(b"\0")
        if content:
            fields.append((f"[{len(content)} x i8]", "c" + quoted(content)))
        if zeros := end - done - len(content):
            fields.append((f"[{zeros} x i8]", "zeroinitializer"))

    for offset, symbol, addend in variable.relocations:
        add_bytes(offset)
        fields.append((TYPE[symbol.type], f"getelementptr (i8, {typed(symbol)}, i64 {addend})"))
        done = offset + 8
    add_bytes(variable.size)
    types = ", ".join(type for type, _ in fields)
    return f"<{{{types}}}> <{{{', '.join(map(' '.join, fields))}}}>"
