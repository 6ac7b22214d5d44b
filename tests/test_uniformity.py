"""Loops and uniformity on random graphs, against their definitions."""

import random
from collections import defaultdict

from ptx2amd import ir
from ptx2amd.builder import Builder
from ptx2amd.cfg import dominators, predecessors, reverse_postorder
from ptx2amd.loops import Loops
from ptx2amd.lower.irreducible import make_reducible
from ptx2amd.targets import TARGETS
from ptx2amd.uniformity import Uniformity

LANE = ir.Intrinsic("lane", lanes="differ")
WAVE = ir.Intrinsic("wave", lanes="uniform")


def random_function(rng):
    """Each block has a phi that says where lanes came from, and may branch on it or on its dominators'."""
    function = ir.Function("f", 0, True, TARGETS["gfx1100"])
    blocks = [ir.Block() for _ in range(rng.randint(3, 9))]
    for index, block in enumerate(blocks[:-1]):
        other = rng.choice(blocks[1:] if rng.random() < 0.4 else blocks[index + 1 :])
        block.successors = list(dict.fromkeys([rng.choice(blocks[index + 1 : index + 3]), other]))
    function.blocks = reverse_postorder(blocks[0], lambda block: block.successors)
    for block, sources in predecessors(function.blocks).items():
        b = Builder(function, block)
        value = b.intrinsic(LANE if rng.random() < 0.25 else WAVE, ir.I32)
        if len(sources) > 1:
            phi = b.phi(ir.I32, [(ir.Const(ir.I32, n), source) for n, source in enumerate(sources)])
            value = b.add(value, phi)
        opcode = ("return", "jump", "branch")[len(block.successors)]
        b.terminate(opcode, [value] if opcode == "branch" else [], block.successors)
    make_reducible(function)
    return function


def reaches(start, avoiding):
    return set(reverse_postorder(start, lambda block: [s for s in block.successors if s is not avoiding]))


def test_loops_are_the_natural_loops():
    rng, nested, irreducible = random.Random(1), 0, 0
    for _ in range(500):
        function = random_function(rng)
        loops = Loops(function)
        assert dominators(function.blocks[0]).is_reducible()
        irreducible += any(op.opcode == "pin" for op in function.operations())
        expected = defaultdict(set)
        for header in function.blocks[1:]:
            dominated = set(function.blocks) - reaches(function.blocks[0], header)
            if latches := {block for block in dominated if header in block.successors}:
                expected[header] = {header} | {b for b in dominated if reaches(b, header) & latches}
        assert {loop.header for loop in loops.all} == expected.keys()
        for loop in loops.all:
            body = expected[loop.header]
            assert {block for block in function.blocks if loops.contains(loop, block)} == body
            assert set(loop.exits) == {(b, s) for b in body for s in b.successors if s not in body}
            assert loop.depth == sum(loop.header in other for other in expected.values())
            nested += loop.depth > 1
    assert nested > 10 and irreducible > 10


def test_lanes_that_meet_agree_on_what_is_called_uniform():
    """Lanes meet when they are in one block in the same iteration of every loop around it."""
    rng, uniform_phis = random.Random(2), 0
    for _ in range(600):
        function = random_function(rng)
        if any(op.opcode == "pin" for op in function.operations()):
            continue  # the walk below does not follow what `make_reducible` adds
        analysis = Uniformity(function)
        seen, dice = defaultdict(set), defaultdict(lambda: rng.randrange(2))
        for lane in range(24):
            block, source, iterations = function.blocks[0], None, {}
            for _ in range(40):
                iterations = {
                    loop: iterations.get(loop, 0) + (loop.header is block)
                    for loop in analysis.loops.around(block)
                }
                meeting = (block, *iterations.values())
                condition = dice[meeting, lane if block.ops[0].attr is LANE else None]
                for phi in block.phis:
                    seen[phi, meeting].add(source)
                    condition += phi.attr.index(source)
                if not block.successors:
                    break
                source, block = block, block.successors[condition % len(block.successors)]
                seen[source.ops[-1], meeting].add(block)
        for (op, _), outcomes in seen.items():
            if op.opcode == "branch" or any(
                op in block.phis for block in function.blocks if block.successors[1:]
            ):
                assert len(outcomes) == 1 or op in analysis.divergent_values
                uniform_phis += op.opcode == "phi" and op not in analysis.divergent_values
    assert uniform_phis > 100


def test_a_counted_loop_under_a_divergent_branch_is_uniform():
    function = ir.Function("f", 0, True, TARGETS["gfx1100"])
    b = Builder(function, ir.Block())
    entry, loop, end = (b.new_block() for _ in range(3))
    b.block = entry
    b.branch(b.icmp("eq", b.intrinsic(LANE, ir.I32), 0), loop, end)
    b.block = loop
    count = b.phi(ir.I32, [(ir.Const(ir.I32, 0), entry)])
    count.args.append(b.add(count, 1))
    count.attr.append(loop)
    b.branch(b.icmp("ult", count, 9), loop, end)
    b.block = end
    b.terminate("return", [])
    assert Uniformity(function).divergent_branches == {entry}

    loop.ops[-2].args[1] = entry.ops[0]  # now each lane stops at its own count
    end.ops.clear()
    b.branch(after := b.icmp("eq", count, 3), *(exits := [b.new_block(), b.new_block()]))
    for b.block in exits:
        b.terminate("return", [])
    analysis = Uniformity(function)
    assert count not in analysis.divergent_values and after in analysis.divergent_values
