"""--dump-cfg: a Graphviz picture of each function, coloured by mode."""

import itertools
from collections.abc import Sequence

from .. import ir
from ..ir_text import block_lines, name_values
from ..modeopt.planning import Plan
from ..modeopt.states import mode_of
from ..modeopt.verify import state_after

_COLOURS = ("#d6e6f5", "#fde0b8", "#d3ecd0", "#f6d0d6", "#e3d8f0", "#fbf5b7", "#cdeeea", "#e6d9c8")


def _dot_escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def module_graphs(module: ir.Module, plans: Sequence[Plan]) -> str:
    """One DOT graph for each function. A block has a stripe for each of its modes; bold marks a write."""
    lines, modes = [], _block_modes(module, plans)
    for function in module.functions:
        name_values(function)
        name = _dot_escape(function.name)
        lines += [
            f'digraph "{name}" {{',
            f'  label="{name}"; labelloc=t;',
            "  node [shape=box, fontname=monospace];",
        ]
        used = dict.fromkeys(mode for block in function.blocks for mode in modes[block] if str(mode))
        colours = dict(zip(used, itertools.cycle(_COLOURS)))
        for number, (mode, colour) in enumerate(colours.items()):
            lines.append(
                f'  mode{number} [label="{mode}", shape=plaintext, style=filled, fillcolor="{colour}"];'
            )
        for block in function.blocks:
            text = "".join(f"{_dot_escape(line)}\\l" for line in block_lines(block))
            stripes = ":".join(colours.get(mode, "white") for mode in modes[block])
            style = "striped" if ":" in stripes else "filled"
            width = 3 if any(op.opcode == "set_mode" for op in block.ops) else 1
            lines.append(
                f'  {block.ref} [label="{text}", style={style}, fillcolor="{stripes}", penwidth={width}];'
            )
            is_branch = block.ops[-1].opcode == "branch"
            for index, successor in enumerate(block.successors):
                label = f" [label={'TF'[index]}]" if is_branch else ""
                lines.append(f"  {block.ref} -> {successor.ref}{label};")
        lines.append("}")
    return "".join(f"{line}\n" for line in lines)


def _block_modes(module: ir.Module, plans: Sequence[Plan]) -> dict[ir.Block, list[ir.Mode]]:
    """The modes that each block runs in, in order. Of a conflict, only the fields in dispute are given."""
    modes = {block: [function.entry_mode] for function in module.functions for block in function.blocks}
    for placement, _, states in plans:
        for block in (block for function in placement.functions for block in function.blocks):
            passed = [states.get(block, 0)]
            for op in filter(placement.changes_mode, block.ops):
                passed.append(state_after(op, passed[-1], placement.exit_modes))
            modes[block] = [mode_of(state & placement.varying) for state in passed]
    return modes
