"""Machine instructions and MODE writes on llama.cpp for gfx1100, against ZLUDA's.

ZLUDA's figures are for its version of August 2026 on stock LLVM 22, and for another release of llama.cpp
(nvcc 13.0, sm_80, fast math), so both sides are taken per PTX instruction.
"""

from bench.measure import machine_opcodes, measure, ptx_instructions
from bench.modules import Module
from bench.report import print_means, print_table, print_verdict

# PTX instructions, machine instructions for each, and MODE writes.
ZLUDA = {
    Module("convert"): (10_169, 1.22, 535),
    Module("cpy"): (8_927, 4.13, 293),
    Module("fattn-vec-instance-f16-f16"): (37_828, 1.20, 5_606),
    Module("getrows"): (17_691, 1.56, 528),
    Module("rope"): (10_154, 1.41, 158),
    Module("set-rows"): (6_110, 1.02, 276),
    Module("ssm-conv"): (12_313, 1.13, 0),
}


def report(settings):
    rows, ratios, our_writes, their_writes = [], [], 0, 0
    for module in settings.select(ZLUDA):
        measure(settings.compile_command(module.path))
        opcodes = machine_opcodes(settings.folder / "out.hsaco")
        size = ptx_instructions(module.path.read_text())
        writes = sum(each.startswith(("s_setreg", "s_round_mode", "s_denorm_mode")) for each in opcodes)
        their_size, their_growth, their_count = ZLUDA[module]
        growth, scaled_count = len(opcodes) / size, round(their_count * size / their_size)
        ratios.append((module, growth / their_growth))
        our_writes, their_writes = our_writes + writes, their_writes + scaled_count
        rows.append(
            [module.name, size, len(opcodes), growth, their_growth, ratios[-1][1], writes, scaled_count]
        )
    if rows:
        header = ["Module", "PTX", "Machine", "Per PTX", "ZLUDA's", "Ratio", "MODE writes", "ZLUDA's, scaled"]
        print_table("Code size on gfx1100, against ZLUDA", header, rows)
        print_means("Machine instructions over ZLUDA's", ratios, 0.85)
    if their_writes:
        print_verdict("MODE writes over ZLUDA's, in total", our_writes / their_writes, 0.1)
