"""Who calls whom."""

from collections.abc import Iterable, Sequence

from .cfg import reaching, reverse_postorder
from .ir import Function, Module, Op


class CallGraph:
    """An indirect call counts as a call to each function whose address is taken."""

    def __init__(self, module: Module) -> None:
        self.indirect = [function for function in module.functions if function.address_taken]
        self.calls: dict[Function, list[Op]] = {function: [] for function in module.functions}
        self.callees: dict[Function, list[Function]] = {function: [] for function in module.functions}
        self.callers: dict[Function, list[Function]] = {function: [] for function in module.functions}
        if all(function.is_kernel for function in module.functions):
            return  # as nearly always, there is nothing to call
        for function in module.functions:
            self.calls[function] = function.find("call")
            called = dict.fromkeys(call.attr for call in self.calls[function])
            self.callees[function] = [*filter(None, called), *(self.indirect if None in called else ())]
            for callee in self.callees[function]:
                self.callers[callee].append(function)

    def reached_by(self, function: Function) -> list[Function]:
        """Itself first."""
        return reverse_postorder(function, self.callees.__getitem__)

    def reaching(self, functions: Iterable[Function]) -> set[Function]:
        return reaching(functions, self.callers.__getitem__)

    def may_enter(self, call: Op, functions: set[Function]) -> bool:
        return call.attr in functions if call.attr else not functions.isdisjoint(self.indirect)

    def callees_first(self) -> list[Function]:
        def callees(function: Function | None) -> Sequence[Function | None]:
            return self.callees[function] if function else list(self.callees)

        return list(filter(None, reversed(reverse_postorder(None, callees))))
