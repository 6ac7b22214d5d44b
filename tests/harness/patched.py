"""Compiles in children of the test's own process, which inherit whatever it has patched."""

from ptx2amd import Options
from ptx2amd.driver import compile_sources
from ptx2amd.inputs import load_sources


def compile_patched(ptx):
    return compile_sources(load_sources([("test.ptx", ptx.encode())]), Options("gfx1100", jobs=1))
