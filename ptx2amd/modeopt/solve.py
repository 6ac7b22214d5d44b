"""Solves a model: by elimination where that is exact, and by the integer program for the knots left over."""

import os
from typing import NamedTuple

from ..cfg import reverse_postorder
from .elimination import Elimination
from .model import Model

MOST_VARIABLES = 600  # for the solver, over all the knots of one model


class Solution(NamedTuple):
    states: list[int]
    method: str  # "elimination" or "solver", which are optimal; "heuristic" or "greedy"


def solve(model: Model) -> Solution:
    elimination = Elimination(model, lambda: min(model.greedy(), model.at_home(), key=model.cost))
    states = elimination.solve()
    if not elimination.guessed:
        return Solution(states, "elimination")

    wanted, method, allowance = model.wanted(), "solver", MOST_VARIABLES
    for points, edges in _knots(model, wanted, elimination.guessed):
        size = sum(wanted[point].bit_count() for point in points)
        best = None
        if size <= allowance:
            os.environ["OPENBLAS_NUM_THREADS"] = "1"  # PuLP loads numpy, which would start a thread a core
            from .integer_program import IntegerProgram

            allowance -= size
            best = IntegerProgram(model, wanted, edges).solve()
        if best is None:
            method = "heuristic"
        else:
            for point in points:
                states[point] = best[point]
    return Solution(states, method)


def _knots(model: Model, wanted: list[int], seeds: list[int]) -> list[tuple[list[int], list[int]]]:
    """The points and edges of each separate part that holds a seed. A point with no choice ends a part."""
    is_free = [bool(bits & ~point.required) for point, bits in zip(model.points, wanted, strict=True)]
    edges: list[list[int]] = [[] for _ in model.points]
    for number, edge in enumerate(model.edges):
        edges[edge.source].append(number)
        edges[edge.target].append(number)

    def neighbours(point: int) -> list[int]:
        ends = (end for number in edges[point] for end in model.edges[number][:2])
        return [int(end) for end in ends if is_free[int(end)]]

    knots, seen = [], set[int]()
    for seed in seeds:
        if seed not in seen:
            points = reverse_postorder(seed, neighbours)
            seen.update(points)
            knots.append((points, sorted({number for point in points for number in edges[point]})))
    return knots
