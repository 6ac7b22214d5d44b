"""Test cases as data, and the means to run them. docs/testing.md shows how to write one."""

from tests.harness.case import Buffer, Case, In, Launch, Out
from tests.harness.compare import Tolerance, any_nan, bits, exact
from tests.harness.cuda import nvcc, ptxas_errors
from tests.harness.forms import Form, forms_case
from tests.harness.run import check, check_code, compile_case
from tests.harness.values import edge_values, operands, random_values

__all__ = [
    "Buffer",
    "Case",
    "Form",
    "In",
    "Launch",
    "Out",
    "Tolerance",
    "any_nan",
    "bits",
    "check",
    "check_code",
    "compile_case",
    "edge_values",
    "exact",
    "forms_case",
    "nvcc",
    "operands",
    "ptxas_errors",
    "random_values",
]
