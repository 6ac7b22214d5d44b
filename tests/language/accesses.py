"""Random webs of jumps whose blocks load, store and update memory in every space.

python -m tests.language.accesses FIRST COUNT    runs that many, on each target in turn

Each thread has 32 bytes of its own in each space, and `at`, a generic pointer that moves among them.
"""

import operator

from tests.instructions.chains import CHAINS_IN_A_CASE, soak
from tests.instructions.integers import part
from tests.language.jumps import THREADS, jumps_case

SPACES = ("global", "shared", "local")
START = f""".shared .align 16 .b8 common[{32 * THREADS}]; .local .align 16 .b8 own[32];
    .reg .b64 at, in_global, in_shared, in_local, to_global, to_shared, to_local;
    mad.wide.u32 in_global, t, 32, scratch; mov.u64 in_local, own;
    mov.u64 in_shared, common; mad.wide.u32 in_shared, t, 32, in_shared;""" + "".join(
    f"""cvta.{space}.u64 to_{space}, in_{space}; mov.u64 at, to_{space};
    st.{space}.v4.u32 [in_{space}], {{a, b, u, v}}; st.{space}.v4.u32 [in_{space}+16], {{b, v, a, u}};"""
    for space in SPACES
)
UPDATES = {
    "add.u32": operator.add, "xor.b32": operator.xor, "min.u32": min, "exch.b32": lambda old, new: new,
    "inc.u32": lambda old, bound: 0 if old >= bound else old + 1,
}  # fmt: skip


def memory_of(values, space):
    """The bytes in a space, or else those that `at` points to."""
    space = space or values.get("at", "local")
    if space not in values:
        values[space] = bytearray(b"".join(values[name].to_bytes(4, "little") for name in "abuvbvau"))
    return values[space]


def random_place(rng, size, spaces=SPACES):
    """PTX that computes an address, the space to name, the address, and a function that finds its bytes."""
    space = rng.choice([*spaces, ""] if spaces == SPACES else spaces)
    is_named = space and rng.random() < 0.7
    base = f"in_{space}" if is_named else f"to_{space}" if space else "at"
    offset, index, mask, text = rng.randrange(0, 32, size), rng.choice("xyzu"), 0, ""
    if rng.random() < 0.4:
        offset, mask = offset % 16, 15 & -size
        text, base = f"and.b32 %r1, {index}, {mask}; cvt.u64.u32 %d1, %r1; add.u64 %d1, {base}, %d1;", "%d1"

    def find(values):
        start = offset + (values[index] & mask)
        return memoryview(memory_of(values, space))[start : start + size]

    return text, f".{space}" if is_named else "", f"[{base}+{offset}]", find


def random_shape(rng):
    """A type, its size, and the registers that are moved."""
    bits, names = rng.choice([8, 16, 32, 32]), rng.sample("xyz", rng.choice([1, 1, 2]))
    kind = f"{'.v2' * (len(names) > 1)}.{rng.choice('us')}{bits}"
    return kind, bits // 8, names, "{" + ", ".join(names) + "}"


def load(rng):
    kind, size, names, operand = random_shape(rng)
    text, space, address, find = random_place(rng, size * len(names))

    def run(values):
        number = int.from_bytes(find(values), "little")
        for n, name in enumerate(names):
            values[name] = part(number, n, 8 * size, "s" if ".s" in kind else "u") % 2**32

    volatile = ".volatile" * (space != ".local" and rng.random() < 0.1)
    return f"{text} ld{volatile}{space}{kind} {operand}, {address};", run


def store(rng):
    kind, size, names, operand = random_shape(rng)
    text, space, address, find = random_place(rng, size * len(names))
    guard = rng.random() < 0.2

    def run(values):
        if values["flag"] or not guard:
            find(values)[:] = b"".join(values[name].to_bytes(4, "little")[:size] for name in names)

    return f"{text} {'@flag ' * guard}st{space}{kind} {address}, {operand};", run


def update(rng):
    name, d, s = rng.choice(list(UPDATES)), rng.choice("xyz"), rng.choice("xyzau")
    text, space, address, find = random_place(rng, 4, SPACES[:2])

    def run(values):
        old = int.from_bytes(place := find(values), "little")
        place[:] = (UPDATES[name](old, values[s]) % 2**32).to_bytes(4, "little")
        values[d] = old

    return f"{text} atom{space}.{name} {d}, {address}, {s};", run


def point(rng):
    space = rng.choice(SPACES)
    return f"mov.u64 at, to_{space};", lambda values: values.update(at=space)


def mix(rng):
    d, s = rng.choice("xyz"), rng.choice("xyzb")
    return f"mad.lo.u32 {d}, {d}, 77, {s};", lambda values: values.update(
        {d: (77 * values[d] + values[s]) % 2**32}
    )


def accesses(rng):
    kinds = [load, load, load, store, store, store, update, point, mix, mix]
    return [rng.choice(kinds)(rng) for _ in range(rng.randrange(6))]


def accesses_case(first, unoptimised=False, count=CHAINS_IN_A_CASE):
    return jumps_case(first, unoptimised, count, accesses, START)


if __name__ == "__main__":
    soak(accesses_case)
