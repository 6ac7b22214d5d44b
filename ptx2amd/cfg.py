"""Facts about a control-flow graph: order, predecessors and dominators. Nothing here recurses."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Protocol, Self


class Node(Hashable, Protocol):
    @property
    def successors(self) -> Sequence[Self]: ...


def reverse_postorder[H: Hashable](entry: H, successors: Callable[[H], Sequence[H]]) -> list[H]:
    """The nodes that `entry` reaches, each before its successors except along back edges."""
    order, seen, stack = [], {entry}, [(entry, iter(successors(entry)))]
    while stack:
        for node in stack[-1][1]:
            if node not in seen:
                seen.add(node)
                stack.append((node, iter(successors(node))))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]


def flow_order[N: Node](entry: N) -> list[N]:
    return reverse_postorder(entry, lambda node: node.successors)


def predecessors[N: Node](nodes: Sequence[N]) -> dict[N, list[N]]:
    found: dict[N, list[N]] = {node: [] for node in nodes}
    for node in nodes:
        for successor in node.successors:
            found[successor].append(node)
    return found


def reaching[H: Hashable](targets: Iterable[H], sources: Callable[[H], Iterable[H]]) -> set[H]:
    """`targets`, and all that `sources` leads to from them."""
    found = set(targets)
    pending = list(found)
    while pending:
        for source in sources(pending.pop()):
            if source not in found:
                found.add(source)
                pending.append(source)
    return found


def reached_before[N: Node](starts: Iterable[N], stop: N | None) -> set[N]:
    """`starts`, and all that follows them on paths that do not enter `stop`."""
    return reaching(starts, lambda node: (each for each in node.successors if each is not stop))


class Dominators[H: Hashable]:
    """The dominator tree, by the iteration of Cooper, Harvey and Kennedy.

    Given reversed edges and a common exit, it is the post-dominator tree.
    """

    def __init__(self, entry: H, successors: Callable[[H], Sequence[H]]) -> None:
        self.order = reverse_postorder(entry, successors)
        self.predecessors: dict[H, list[H]] = {node: [] for node in self.order}
        for node in self.order:
            for successor in successors(node):
                self.predecessors[successor].append(node)
        self.parent = self._immediate_dominators()  # the entry has none

        # Each subtree gets a run of numbers, so that dominance is a range test.
        self._size = dict.fromkeys(self.order, 1)
        for node in reversed(self.order[1:]):
            self._size[self.parent[node]] += self._size[node]
        self._first, free = {entry: 0}, {entry: 1}
        for node in self.order[1:]:
            self._first[node] = first = free[self.parent[node]]
            free[self.parent[node]], free[node] = first + self._size[node], first + 1
        self._frontiers: dict[H, list[H]] | None = None

    def _immediate_dominators(self) -> dict[H, H]:
        index = {node: number for number, node in enumerate(self.order)}
        # Start from a tree that has each node under its earliest source, and move the joins up.
        parent, joins = [0], []
        for node in self.order[1:]:
            sources = self.predecessors[node]
            if len(sources) > 1:
                # Latest first: the walk up from many exits of one long chain then takes one step for each.
                joins.append((len(parent), [index[source] for source in reversed(sources)]))
            parent.append(index[sources[0]])
        changed = True
        while changed:
            changed = False
            for join, (common, *others) in joins:
                for other in others:
                    while common != other:
                        common, other = (parent[common], other) if common > other else (common, parent[other])
                changed |= parent[join] != common
                parent[join] = common
        return {self.order[node]: self.order[parent[node]] for node in range(1, len(parent))}

    def dominates(self, above: H, below: H) -> bool:
        return 0 <= self._first[below] - self._first[above] < self._size[above]

    def is_reducible(self) -> bool:
        """Whether every loop has only one way in."""
        rank = {node: number for number, node in enumerate(self.order)}
        edges = ((source, node) for node in self.order for source in self.predecessors[node])
        return all(self.dominates(node, source) for source, node in edges if rank[node] <= rank[source])

    def frontiers(self) -> dict[H, list[H]]:
        if self._frontiers is None:
            self._frontiers = {node: [] for node in self.order}
            for join in self.order[1:]:
                for node in self.predecessors[join]:
                    while node != self.parent[join] and self._frontiers[node][-1:] != [join]:
                        self._frontiers[node].append(join)
                        node = self.parent[node]
        return self._frontiers

    def iterated_frontier(self, nodes: Iterable[H]) -> set[H]:
        """Where paths from `nodes` first meet other paths: the blocks that need a phi."""
        frontiers = self.frontiers()
        return reaching([join for node in nodes for join in frontiers[node]], frontiers.__getitem__)


class Joins[N: Node](dict[N, N | None]):
    """For each node that `entry` reaches, the nearest that all its paths pass. None is the function's end."""

    def __init__(self, entry: N) -> None:
        order = flow_order(entry)
        sources = predecessors(order)
        ends = [node for node in order if not node.successors]
        ending = reaching(ends, sources.__getitem__)
        for node in reversed(order):
            if node not in ending:  # a loop with no exit counts as ending at its last node
                ends.append(node)
                ending |= reaching([node], sources.__getitem__)
        self._tree = Dominators[N | None](None, lambda node: ends if node is None else sources[node])
        self.update((node, self._tree.parent[node]) for node in order)

    def must_reach(self, start: N, goal: N) -> bool:
        return self._tree.dominates(goal, start)


def dominators[N: Node](entry: N) -> Dominators[N]:
    return Dominators(entry, lambda node: node.successors)
