"""Every form of mma and wmma, and the instructions that move matrices, against numpy.

Three warps hold different data. On 64 lanes, two take the matrix unit and the third the plain path.
"""

import re
import zlib

import numpy as np
import pytest

import ptx2amd.lower.instructions  # noqa: F401
from ptx2amd.lower.forms import FORMS
from tests.harness import Case, In, Launch, Out, check, ptxas_errors
from tests.instructions.kernels import kernels
from tests.matrix.fragments import BITS, fragment, packed, product, quad_pair_fragment, random_matrix

WARPS = 3


def spellings(opcode, beginning):
    found = (each for form in FORMS[opcode] for each in form.spellings(opcode))
    return [each for each in found if each.startswith(beginning) and ".aligned" in each]


def parts(spelling):
    words = spelling.split(".")
    shape = next(word for word in words if re.fullmatch(r"m\d+n\d+k\d+", word))
    layouts = [word for word in words if word in ("row", "col")]
    return (
        words,
        shape,
        [*map(int, re.findall(r"\d+", shape))],
        layouts,
        [word for word in words if word in BITS],
    )


def registers(name, kind, size):
    """The declaration of a fragment of `size` bytes, its operand, and the size of one register."""
    step = 8 if kind == "f64" else 4
    names = [f"{name}{n}" for n in range(size // step)]
    return f".reg .b{8 * step} {', '.join(names)};", "{" + ", ".join(names) + "}", names, step


def module(bodies_and_args):
    bodies = {f"k{n}": body for n, (body, _) in enumerate(bodies_and_args)}
    launches = [Launch(args, block=32 * WARPS, kernel=f"k{n}") for n, (_, args) in enumerate(bodies_and_args)]
    return Case(kernels(bodies, "d, a, b, c"), launches)


def mma_kernel(spelling):
    words, shape, (m, n, k), layouts, kinds = parts(spelling)
    rng, quads = (
        np.random.default_rng(zlib.crc32(spelling.encode())),
        (4,) * (shape == "m8n8k4" and "f16" in words),
    )
    a, b, c = (
        random_matrix(rng, kind, WARPS, *quads, *sides)
        for kind, sides in zip(kinds[1:], [(m, k), (k, n), (m, n)], strict=True)
    )
    if kinds[3] == "s32":
        c[..., 0], c[..., 1] = 2**31 - 2, 1 - 2**31
    body, operands, args = "", [], []
    variants = [kinds[0], *layouts, kinds[3]]
    for name, kind, values, variant in zip(
        "dabc", kinds, [product(words, a, b, c), a, b, c], variants, strict=True
    ):
        matrix = name.replace("d", "c")
        places = quad_pair_fragment(matrix, variant) if quads else fragment(matrix, kind, *values.shape[1:])
        data = packed(kind, values[:, *places])
        declaration, operand, names, step = registers(name, kind, data.shape[-1])
        body += f"{declaration} mad.wide.u32 {name}, t, {data.shape[-1]}, {name};"
        moves = [(f".global.b{8 * step}", each, f"[{name}+{step * n}]") for n, each in enumerate(names)]
        if name == "d":
            stores = "".join(f"st{suffix} {address}, {register};" for suffix, register, address in moves)
        else:
            body += "".join(f"ld{suffix} {register}, {address};" for suffix, register, address in moves)
        operands.append(operand)
        zero_sign_is_free = (
            Out(data.view(f"f{BITS[kind] // 8}"), compare=np.equal) if kind[0] == "f" else Out(data)
        )
        args.append(zero_sign_is_free if name == "d" else In(data))
    return f"{body} {spelling} {', '.join(operands)}; {stores}", args


def wmma_kernel(spelling):
    words, shape, (m, n, k), layouts, kinds = parts(spelling)
    kinds = kinds if len(kinds) == 4 else [kinds[0], "f16", "f16", kinds[1]]
    rng = np.random.default_rng(zlib.crc32(spelling.encode()))
    a, b, c = (
        random_matrix(rng, kind, WARPS, *sides)
        for kind, sides in zip(kinds[1:], [(m, k), (k, n), (m, n)], strict=True)
    )
    layouts = [rng.choice(["row", "col"]), *layouts, rng.choice(["row", "col"])]
    body, operands, args = "shr.u32 t, t, 5;", [], []
    for name, kind, values, layout in zip(
        "dabc", kinds, [product(words, a, b, c), a, b, c], layouts, strict=True
    ):
        size = 32 if kind == "f16" and name in "ab" else values[0].size * BITS[kind] // 8 // 32
        lines = values if layout == "row" else values.swapaxes(1, 2)
        gap = rng.choice([0, 256 // BITS[kind]])  # with no gap, the stride is left out
        data = packed(kind, np.pad(lines, [(0, 0), (0, 0), (0, gap)]))
        declaration, operand, _, _ = registers(name, kind, size)
        modifiers = f"{name}.sync.aligned.{layout}.{shape}{rng.choice(['', '.global'])}.{kind}"
        stride = f", {lines.shape[2] + gap}" if gap else ""
        body += f"{declaration} mad.wide.u32 {name}, t, {data[0].size}, {name};"
        operands.append(operand)
        if name == "d":
            store, result = (
                f"wmma.store.{modifiers} [d], {operand}{stride};",
                data.view(f"{kind[0].replace('s', 'i')}{BITS[kind] // 8}"),
            )
            mask = np.broadcast_to(np.arange(result.shape[2]) >= lines.shape[2], result.shape)
            args.append(Out(np.ma.array(result, mask=mask), compare=np.equal))
        else:
            body += f"wmma.load.{modifiers} {operand}, [{name}]{stride};"
            args.append(In(data))
    return f"{body} {spelling} {', '.join(operands)}; {store}", args


def mma_case():
    return module([*map(mma_kernel, spellings("mma", "mma"))])


def wmma_case():
    return module([*map(wmma_kernel, spellings("wmma", "wmma.mma"))])


def moves_case():
    """Each kernel stores matrices at shuffled rows in one way, and loads them in another."""
    rng, moves = np.random.default_rng(0), []
    for count, stored, loaded in [(n, s, l) for n in (1, 2, 4) for s in (0, 1) for l in (0, 1)]:  # noqa: E741
        matrices = rng.integers(0, 1 << 16, (WARPS, count, 8, 8), np.uint16)
        rows = 16 * rng.permutation(32 * WARPS).astype("u4")
        result = matrices.swapaxes(2, 3).copy() if stored != loaded else matrices.copy()
        result[:, 0] = result[:, 0].swapaxes(1, 2).copy()
        given, expected = (
            np.ascontiguousarray(x.reshape(WARPS, count, 32, 2).swapaxes(1, 2)) for x in (matrices, result)
        )
        names, vector = "{" + ", ".join(f"%r{n}" for n in range(count)) + "}", f".v{count}" * (count > 1)
        body = f""".shared .align 16 .b8 rows[{512 * WARPS}]; mad.wide.u32 b, t, 4, b; ld.global.u32 %r8, [b];
            mad.wide.u32 a, t, {4 * count}, a; mad.wide.u32 d, t, {4 * count}, d;
            ld.global{vector}.b32 {names}, [a];
            mov.u32 %r9, rows; add.u32 %r8, %r8, %r9; cvt.u64.u32 %d0, %r8; cvta.shared.u64 %d0, %d0;
            stmatrix.sync.aligned.m8n8.x{count}{".trans" * stored}.shared.b16 [%r8], {names};
            bar.warp.sync -1;
            ldmatrix.sync.aligned.m8n8.x{count}{".trans" * loaded}.b16 {names}, [%d0];
            movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0; st.global{vector}.b32 [d], {names};"""
        moves.append((body, [Out(expected), In(given), In(rows), np.uint64(0)]))
    return module(moves)


@pytest.mark.parametrize("case", [mma_case, wmma_case, moves_case])
def test_forms(target, case):
    check(case(), target)


@pytest.mark.parametrize("case", [mma_case, wmma_case, moves_case])
def test_ptxas_takes_them(case):
    assert ptxas_errors(case().ptx) == ""
