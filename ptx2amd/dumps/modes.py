"""--dump-modes and --dump-lp: what was needed of MODE, and what was done."""

from collections.abc import Iterator, Sequence

from .. import ir
from ..diagnostics import source_at
from ..lower.program import Program
from ..modeopt.placement import ONE_RUN
from ..modeopt.planning import Plan
from ..origins import Origins

_METHODS = {
    "elimination": "optimal, by elimination",
    "solver": "optimal, by the integer program",
    "heuristic": "by the heuristic, as the model is too large to solve; it is right, but may not be optimal",
    "greedy": "greedy",
}


def _instructions(cost: float) -> str:
    return f"{cost / ONE_RUN:g}"


def _heading(function: ir.Function, plan: Plan | None) -> Iterator[str]:
    yield f"{'kernel' if function.is_kernel else 'function'} {function.name}"
    yield (
        f"  starts in: {function.entry_mode}"
        if any(f is not None for f in function.entry_mode)
        else "  any mode"
    )
    if not plan:
        yield "  no conflict"
        return
    placement, model = plan.placement, plan.placement.model
    if not function.is_kernel:
        yield f"  returns in: {placement.exit_modes[function]}"
    yield f"  placement: {_METHODS[plan.solution.method]}"
    others = len(placement.functions) - 1
    yield f"  cost: {_instructions(model.cost(plan.solution.states))} instructions" + (
        f", with the {others} planned together with it" if others else ""
    )


def _notes(function: ir.Function, plan: Plan | None) -> Iterator[tuple[int, str]]:
    """What there is to say, and the position that it is about."""
    emulated = set(plan.placement.emulated if plan else ())
    for op in function.operations():
        if plan and op.opcode == "set_mode":
            yield op.position, f"WRITE {op.attr} (cost {_instructions(plan.placement.prices[op])})"
        if op in emulated:
            yield op.position, "flushes by hand"
        elif op.mode and str(op.mode):
            yield op.position, f"needs {op.mode}"


def modes_text(program: Program, module: ir.Module, plans: Sequence[Plan]) -> str:
    origins = Origins(program)
    lines: list[str] = []
    plan_of = {function: plan for plan in plans for function in plan.placement.functions}
    for function in module.functions:
        lines += _heading(function, plan_of.get(function))
        notes: dict[int, list[str]] = {}
        for position, note in _notes(function, plan_of.get(function)):
            notes.setdefault(position, []).append(note)
        for position, said in sorted(notes.items()):
            line, statement = 0, ""
            if origin := origins.in_ptx(position):
                source = source_at(program.sources, position)
                text = source.text[position - source.start : position - source.start + 100]
                line, statement = origin.line, " ".join(text.partition(";")[0].split())
            lines.append(f"  {line:5}  {statement:44}  {'; '.join(dict.fromkeys(said))}")
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def programs_text(plans: Sequence[Plan]) -> str:
    """One program in the LP file format for each conflict."""
    if not plans:
        return ""
    from ..modeopt.integer_program import IntegerProgram

    return "".join(
        f"\\ {' '.join(function.name for function in placement.functions)}\n"
        + IntegerProgram(placement.model, placement.model.wanted(), range(len(placement.model.edges))).text()
        for placement, _, _ in plans
    )
