"""What the tests of integer instructions share."""

from tests.harness import Form, operands


def input_kinds(types):
    return [each.rpartition(":")[2] for each in types.partition("=")[2].split()]


def by_row(text, types, function, literals=True):
    """A form on edge and random values. `function` gives one row's results, which wrap to their types."""
    inputs = operands(" ".join(input_kinds(types)), edges=448, random=64)
    return Form(text, types, inputs, function, literals=None if literals else "")


def limits(t):
    bits = int(t[1:])
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if t[0] == "s" else (0, 2**bits - 1)


def clamp(x, t):
    return sorted([x, *limits(t)])[1]


def part(x, index, width, t):
    """The `index`th field of `width` bits, signed if the type `t` is."""
    field = x >> index * width & 2**width - 1
    return field - 2**width if t[0] == "s" and field >= 2 ** (width - 1) else field
