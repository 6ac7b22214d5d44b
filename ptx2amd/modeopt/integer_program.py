"""A model as an integer program, for PuLP and HiGHS. Importing this costs a tenth of a second or more.

    holds_P_F_V   at point P, field F is known to have value V; at most one V for each P and F
    write_E       edge E holds a write: write_E >= holds_target - holds_source, for every F and V
    emulate_P     point P does without the optional part of its need

It minimises the prices of the writes plus the costs of emulation.
"""

from collections.abc import Iterable
from math import inf
from typing import Any

import pulp

from ..process import memory_file
from .model import Model
from .states import FIELDS, bits_of, mode_of

_MOST_NODES = 500  # of the search tree; unlike a time limit, it gives the same answer on every run


class IntegerProgram:
    def __init__(self, model: Model, wanted: list[int], edges: Iterable[int]) -> None:
        """For the edges with these numbers, and the points at their ends."""
        self._model, self._wanted = model, wanted
        self._problem = pulp.LpProblem("modes", pulp.LpMinimize)
        self._holds: dict[int, dict[int, Any]] = {}
        self._costs: list[tuple[Any, float]] = []
        for number in edges:
            source, target, price = model.edges[number]
            before, after = self._point(source), self._point(target)
            write = 0
            if price < inf:
                write = self._variable(f"write_{number}")
                self._costs.append((write, price))
            for bit, holds in after.items() if source != target else ():
                self._problem += write + before.get(bit, 0) >= holds
        self._problem.setObjective(pulp.lpSum(price * variable for variable, price in self._costs))

    def _variable(self, name: str) -> Any:
        return self._problem.add_variable(name, cat=pulp.LpBinary)

    def _point(self, number: int) -> dict[int, Any]:
        if number not in self._holds:
            point = self._model.points[number]
            holds = self._holds[number] = {
                bit: self._variable(f"holds_{number}_{mode_of(bit)}".replace("=", "_"))
                for bit in bits_of(self._wanted[number])
            }
            for field in FIELDS:
                if len(values := [holds[bit] for bit in holds if bit & field]) > 1:
                    self._problem += pulp.lpSum(values) <= 1
            for bit in bits_of(point.required):
                self._problem += holds[bit] == 1
            if point.optional:
                emulate = self._variable(f"emulate_{number}")
                self._costs.append((emulate, point.emulation))
                self._problem += holds[point.optional] + emulate >= 1
        return self._holds[number]

    def solve(self) -> dict[int, int] | None:
        """The best state for each point, or None if the search ended before it could prove one."""
        solver = pulp.HiGHS(msg=False, gapRel=0, threads=1, mip_max_nodes=_MOST_NODES)
        if self._problem.solve(solver).status != pulp.LpSolveStatus.Optimal:
            return None
        return {
            point: sum(bit for bit, variable in holds.items() if round(variable.value() or 0))
            for point, holds in self._holds.items()
        }

    def text(self) -> str:
        """In the LP file format."""
        with memory_file("modes.lp") as file:
            self._problem.writeLP(f"/dev/fd/{file.fileno()}")
            return file.read().decode()
