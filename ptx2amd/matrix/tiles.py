"""Puts products on the matrix unit, and keeps their operands and sums in its layout for as long as it can.

Each product asks for its registers as a tile. A tile comes, best first, from an earlier product, from memory
in place of the load of a fragment, through a new phi, or by moves between lanes. Sums go back to NVIDIA's
layout only for other users, and outside the loops that those are not in.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial

from ..builder import Builder
from ..cfg import Joins, dominators, reached_before, reaching
from ..editing import funnel
from ..ir import I32, Block, Const, Function, Op, Value, vector_type
from ..loops import Loops
from ..lower.lanes import WARP_SIZE, permute
from ..tracing import before_bitcasts, homes, users_of
from ..uniformity import splitting_branches
from .full_waves import parted_by
from .layouts import Role, from_unit, table, to_unit
from .loads import load
from .moves import Mover
from .pairs import Pair, pair_up
from .units import unit_for
from .values import is_load, maker, operands

Registers = tuple[Value, ...]
Tiles = Sequence[Value]  # one for each warp of the wave


def _multiply(
    b: Builder, products: Sequence[Op], tiles_of: Callable[[Role, Registers], Tiles]
) -> tuple[Role, Tiles]:
    product, element = products[0].attr.detail, products[0].type.members[0]
    unit = unit_for(b.target, product)
    assert unit
    chunk = element if element.bits == 64 else I32
    x, y, z = zip(*map(operands, products), strict=True)
    sums = Role("c", unit._replace(intrinsic="", operand=I32), product.rows, 0, len(products), element)
    factors = [
        tiles_of(Role("a", unit, product.rows, product.chunks, 1, chunk), x[0]),
        tiles_of(Role("b", unit, 8, product.chunks, len(products), chunk), sum(y, ())),
    ]
    return sums, [
        unit.multiply(b, product, b.unpack(left, chunk), b.unpack(right, chunk), total)
        for left, right, total in zip(*factors, tiles_of(sums, sum(z, ())), strict=True)
    ]


def multiply_alone(b: Builder, mover: Mover, op: Op) -> Value:
    role, tiles = _multiply(b, [op], partial(to_unit, b, mover))
    return b.vector([from_unit(b, mover, role, tiles, n) for n in range(len(op.type.members))])


class Tiler:
    def __init__(
        self, function: Function, mover: Mover, full: set[Block], products: dict[Block, list[Op]]
    ) -> None:
        self._function, self._mover, self._full, self._products = function, mover, full, products
        self._tree, self._joins = dominators(function.blocks[0]), Joins(function.blocks[0])
        self._loops = Loops(function)
        self._home = homes(self._tree.order)
        self._places = {op: index for block in self._tree.order for index, op in enumerate(block.ops)}
        self._tiles: dict[Hashable, Tiles] = {}
        self._addresses: dict[Hashable, Value] = {}
        # New code waits beside the old: after an operation, after a block's phis, or on an edge.
        self._added: dict[Op | Block | tuple[Block, Block], Block] = defaultdict(Block)
        self._unfilled: list[tuple[Role, Registers, Tiles]] = []
        self._made: dict[Op, tuple[Role, Tiles, int, Op]] = {}  # a product's first register, and its place
        self._carried: dict[Value, tuple[Role, Tiles, int, Block]] = {}  # the same for a phi of sums
        self._fed = (
            self._phis_fed_by(lambda op: op in products.get(self._home[op], ())),
            self._phis_fed_by(is_load),
        )

    def _phis_fed_by(self, is_source: Callable[[Op], bool]) -> set[Value]:
        phis = (phi for block in self._tree.order for phi in block.phis)
        users = users_of(phis, lambda phi: map(before_bitcasts, phi.args))
        sources = [value for value in users if (made := maker(value)) and is_source(made[0])]
        return reaching(sources, lambda value: users.get(value, ()))

    def _builder(self, place: Op | Block | tuple[Block, Block], position: int) -> Builder:
        return Builder(self._function, self._added[place], position)

    def run(self) -> None:
        partners: dict[Op, tuple[Op, ...]] = {}
        for block in self._tree.order:
            for pair in pair_up(block, self._products[block], partners) if block in self._products else ():
                self._compute(block, pair)
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        self._serve_other_users()
        self._splice()

    def _compute(self, block: Block, pair: Pair) -> None:
        b = self._builder(pair.place, pair.place.position)
        role, tiles = _multiply(b, pair.products, partial(self._tiles_of, b, block))
        for index, product in enumerate(pair.products):
            self._made[product] = role, tiles, index * len(product.type.members), pair.place

    # Finding tiles

    def _tiles_of(self, b: Builder, here: Hashable, role: Role, registers: Registers) -> Tiles:
        """Moves, if there must be any, are made with `b`, and shared with others that are `here`."""
        key = role, registers
        if key not in self._tiles:
            found = self._computed(role, registers) if role.matrix == "c" else self._loaded(role, registers)
            if not (found := found or self._through_phis(role, registers)):
                if (here, key) not in self._tiles:
                    self._tiles[here, key] = to_unit(b, self._mover, role, registers)
                return self._tiles[here, key]
            self._tiles[key] = found
        return self._tiles[key]

    def _computed(self, role: Role, registers: Registers) -> Tiles | None:
        found = set()
        for index, made in enumerate(map(maker, registers)):
            if not made or made[0] not in self._made:
                return None
            other, tiles, first, _ = self._made[made[0]]
            found.add(tuple(tiles) if other == role and first + made[1] == index else None)
        return found.pop() if len(found) == 1 else None

    def _loaded(self, role: Role, registers: Registers) -> Tiles | None:
        made = [each for each in map(maker, registers) if each and is_load(each[0])]
        loads = list(dict.fromkeys(op for op, _ in made))
        if len(made) < len(registers) or not self._can_load_together(loads):
            return None
        last = max(loads, key=self._places.__getitem__)
        b, hoist = self._builder(last, last.position), partial(self._hoist, last)
        halved = role.unit.generation == 11 and last.attr.detail.piece_bytes < 4
        wanted = tuple(
            tuple((loads.index(made[at][0]), made[at][1], lane) for at, lane in row)
            for row in table(role, halved)
        )
        tiles = []
        for warp in role.warps:
            words = load(b, self._mover, loads, wanted, warp, hoist)
            if halved:
                words = [
                    permute(b, word, [half + n % 16 for n in range(32)]) for half in (0, 16) for word in words
                ]
            tiles.append(b.vector(words))
        return tiles

    def _can_load_together(self, loads: list[Op]) -> bool:
        block = self._home[loads[0]]
        if block not in self._full or len(loads) == 1:
            return block in self._full
        kinds = {(self._home[op], len(op.args), op.attr.detail.piece_bytes) for op in loads}
        places = sorted(map(self._places.__getitem__, loads))
        is_ldmatrix = len(kinds) == 1 and len(loads[0].args) == 2
        return is_ldmatrix and not any(op.has_effect for op in block.ops[places[0] : places[-1]])

    def _hoist(
        self, load: Op, values: Sequence[Value], key: object, build: Callable[[Builder], Value]
    ) -> Value:
        """Build an address before the loop, if it is the same in every round and is sure to be needed."""
        block = self._home[load]
        place: Op | tuple[Block, Block] = load
        if (loop := self._loops.innermost.get(block)) and self._always_leads_to(loop.header, block):
            entries = [each for each in self._tree.predecessors[loop.header] if each not in loop.latches]
            homes = [self._home[value] for value in values if isinstance(value, Op) and value in self._home]
            if len(entries) == 1 and not any(self._loops.contains(loop, h) for h in homes):
                place = entries[0], loop.header
        key = key, place
        if key not in self._addresses:
            self._addresses[key] = build(self._builder(place, load.position))
        return self._addresses[key]

    def _always_leads_to(self, first: Block, second: Block) -> bool:
        return self._joins.must_reach(first, second) and self._tree.dominates(first, second)

    @cached_property
    def _products_with(self) -> dict[Block, list[Block]]:
        """For each block, those with products that it always leads to, or that always lead to it."""
        found: dict[Block, list[Block]] = {}
        for block in self._tree.order:
            shared = found.setdefault(block, [])
            if block in self._products:
                shared.append(block)
            if (join := self._joins[block]) and self._tree.dominates(block, join):
                found[join] = shared
        return found

    # Phis

    def _through_phis(self, role: Role, registers: Registers) -> Tiles | None:
        fed = self._fed[role.matrix != "c"]
        phis = [
            value for value in registers if isinstance(value, Op) and value.opcode == "phi" and value in fed
        ]
        blocks = {self._home[phi] for phi in phis}
        if (
            len(phis) < len(registers)
            or len(blocks) != 1
            or not self._warp_takes_one_edge(block := blocks.pop())
            or not self._runs_whole(block)
        ):
            return None
        # Moves on an edge need the whole warp there, which is sure only if a product is to follow.
        inputs = [before_bitcasts(value) for phi in phis for value in phi.args]
        needs_moves = not all(
            value in fed or (isinstance(value, Const) and not value.bits) for value in inputs
        )
        if needs_moves and not any(self._tree.dominates(block, at) for at in self._products_with[block][-1:]):
            return None
        b = Builder(self._function, block, phis[0].position)
        tiles = [b.phi(vector_type(role.type, len(table(role)))) for _ in role.warps]
        self._unfilled.append((role, registers, tiles))
        for index, phi in enumerate(phis) if role.matrix == "c" else ():
            self._carried.setdefault(phi, (role, tiles, index, block))
        return tiles

    def _runs_whole(self, block: Block) -> bool:
        """A loop may go on for some lanes after its last product, and those cannot read a tile alone."""
        if self._function.target.wave_size > WARP_SIZE:
            return block in self._full
        loop = self._loops.innermost.get(block)
        has_product_each_time = any(
            self._loops.innermost.get(other) is loop
            and all(self._tree.dominates(other, latch) for latch in (loop.latches if loop else ()))
            for other in self._products_with[block]
        )
        return has_product_each_time or block not in self._parted

    @cached_property
    def _parted(self) -> set[Block]:
        splitting = splitting_branches(self._function, self._loops)
        return parted_by([block for block in self._tree.order if block in splitting], self._joins)

    def _warp_takes_one_edge(self, block: Block) -> bool:
        """Else a phi chooses lane by lane, which means something else in another layout."""
        sources = self._tree.predecessors[block]
        if len(sources) > 2 or not self._full.issuperset([block, *sources]):
            return False
        loop = self._loops.innermost.get(block)
        if len(sources) == 1 or (loop and loop.header is block):
            return True
        # The whole warp ran a product, from which only one of the edges can be reached.
        for source, other in (sources, sources[::-1]):
            at = source
            while at is not self._tree.parent[block]:
                if at in self._products and other not in reached_before([at], block):
                    return True
                at = self._tree.parent[at]
        return False

    def _fill(self, role: Role, registers: Registers, tiles: Tiles) -> None:
        phis = [value for value in registers if isinstance(value, Op)]
        block = self._home[phis[0]]
        for source in phis[0].attr:
            inputs = tuple(before_bitcasts(phi.args[phi.attr.index(source)]) for phi in phis)
            b = self._builder((source, block), source.ops[-1].position)
            for phi, value in zip(tiles, self._tiles_of(b, (source, block), role, inputs), strict=True):
                assert isinstance(phi, Op)
                phi.args.append(value)
                phi.attr.append(source)

    # Other users

    def _serve_other_users(self) -> None:
        self._restored: dict[Hashable, Value] = {}
        uses = list(homes(self._tree.order).items())
        for place, added in list(self._added.items()):
            block = (
                place[0]
                if isinstance(place, tuple)
                else self._home[place]
                if isinstance(place, Op)
                else place
            )
            uses += [(op, block) for op in added.ops]
        for op, block in uses:
            if op in self._made or op in self._carried or op.opcode == "bitcast":
                continue
            for index, value in enumerate(op.args):
                edge = (op.attr[index], block) if op.opcode == "phi" else (block, block)
                op.args[index] = self._in_nvidias_layout(value, *edge)

    def _in_nvidias_layout(self, value: Value, user: Block, onward: Block) -> Value:
        """For a use in `user`, or on its edge to `onward`."""
        origin = before_bitcasts(value)
        place: Op | Block | tuple[Block, Block]
        if origin in self._carried:
            role, tiles, register, place = self._carried[origin]
            home = place
        elif (made := maker(origin)) and made[0] in self._made:
            role, tiles, first, place = self._made[made[0]]
            register, home = first + made[1], self._home[place]
        else:
            return value
        for loop in self._loops.left_by(home, onward):
            if len(loop.exits) == 1 and self._tree.dominates(home, loop.exits[0][0]):
                edge = loop.exits[0]
                place = edge if self._loops.left_by(home, user) or edge == (user, onward) else place
        key = tuple(tiles), register, place, value.type
        if key not in self._restored:
            b = self._builder(place, home.ops[-1].position if not isinstance(place, Op) else place.position)
            self._restored[key] = b.bitcast(from_unit(b, self._mover, role, tiles, register), value.type)
        return self._restored[key]

    def _splice(self) -> None:
        for block in self._tree.order:
            ops = self._added[block].ops
            for op in block.ops:
                ops += [op, *self._added[op].ops] if op in self._added else [op]
            block.ops = ops
        for place, added in self._added.items():
            if isinstance(place, tuple) and added.ops:
                source = (
                    funnel(self._function, [place[0]], place[1]) if len(place[0].successors) > 1 else place[0]
                )
                source.ops[-1:-1] = added.ops
