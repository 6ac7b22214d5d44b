"""Our IR as readable text."""

import itertools
from collections.abc import Iterator

from . import ir


def name_values(function: ir.Function) -> None:
    for number, block in enumerate(function.blocks):
        block.ref = f"b{number}"
    results = (
        op for op in itertools.chain(function.parameters, function.operations()) if op.type is not ir.VOID
    )
    for number, op in enumerate(results):
        op.ref = f"%{number}"


def _value(value: ir.Value) -> str:
    if isinstance(value, ir.Const):
        return str(value.signed) if value.type.kind == "int" and value.type.bits > 1 else f"{value.bits:#x}"
    return f"@{value.name}" if isinstance(value, ir.Symbol) else value.ref


def _attribute(attr: object) -> str:
    if isinstance(attr, ir.Intrinsic):
        return f"{attr.name} {attr.flags}".rstrip()
    if isinstance(attr, ir.Collective):
        return attr.name
    if isinstance(attr, ir.Access):
        fields = attr._replace(hints=())._asdict().items()
        return " ".join([*(f"{name}={value}" for name, value in fields if value), *attr.hints])
    return _value(attr) if isinstance(attr, ir.Value) else str(attr)


def operation_text(op: ir.Op, block: ir.Block) -> str:
    """One line. `name_values` must have run on the function."""
    text = op.opcode if op.type is ir.VOID else f"{op.ref} = {op.opcode}.{op.type}"
    operands = [_value(value) for value in op.args]
    if op.opcode == "phi":
        operands = [f"{source.ref}: {operand}" for operand, source in zip(operands, op.attr, strict=True)]
    elif op.attr is not None:
        text += f" [{_attribute(op.attr)}]"
    if op.opcode in ir.TERMINATORS:
        operands += [successor.ref for successor in block.successors]
    return f"{text} {', '.join(operands)}".rstrip() + (f"  ; needs {op.mode}" if op.mode else "")


def block_lines(block: ir.Block) -> Iterator[str]:
    yield f"{block.ref}:" + (f"  ; {block.label}" if block.label else "")
    for op in block.phis + block.ops:
        yield "  " + operation_text(op, block)


def module_text(module: ir.Module) -> str:
    lines = [
        f"{'variable' if variable.defined or variable.type is ir.SHARED else 'extern'} @{variable.name}: "
        f"{variable.type}, {variable.size} bytes, align {variable.align}"
        for variable in module.variables
    ]
    for function in module.functions:
        name_values(function)
        parameters = ", ".join(f"{op.ref}: {op.type}" for op in function.parameters)
        result = "" if function.result is ir.VOID else f" -> {function.result}"
        lines.append(
            f"{'kernel' if function.is_kernel else 'function'} @{function.name}({parameters}){result}"
        )
        lines += [line for block in function.blocks for line in block_lines(block)] + [""]
    return "".join(f"{line}\n" for line in lines)
