"""A function's operations by opcode, so that the shields need not each read them all."""

from collections import defaultdict

from ..ir import Function, Op


class Survey:
    def __init__(self, function: Function) -> None:
        self.function = function
        self._size = -1
        self._ops: dict[str, list[Op]] = {}

    def find(self, *opcodes: str) -> list[Op]:
        blocks = self.function.blocks
        if (size := sum([len(block.ops) for block in blocks])) != self._size:  # every change adds a veil
            self._size, self._ops = size, defaultdict(list)
            for block in blocks:
                for op in block.ops:
                    self._ops[op.opcode].append(op)
        return [op for opcode in opcodes for op in self._ops[opcode]]
