"""A unit: the IR module being built for some kernels. Symbols join it as they are first used."""

from .. import ir, syntax
from ..diagnostics import error, unsupported
from ..options import Options
from ..targets import Target
from .initializers import initial_value
from .program import File, Program, Symbol
from .refusals import TEXTURES, refuse, refused_function
from .types import SPACES
from .variables import is_opaque, result_type, size_and_alignment, with_known_size


class Unit:
    def __init__(self, program: Program, target: Target, options: Options) -> None:
        self.program = program
        self.target = target
        self.options = options
        self.module = ir.Module()
        self.pending: list[tuple[Symbol, ir.Function | None]] = []  # bodies to lower and variables to define
        self.has_exits = False  # some device function has an `exit`
        self._functions: dict[str, ir.Function] = {}
        self._variables: dict[str, ir.Variable] = {}

    def function(self, symbol: Symbol, suffix: str = "") -> ir.Function:
        name = symbol.name + suffix
        if name not in self._functions:
            declaration = symbol.declaration
            assert isinstance(declaration, syntax.Function)
            if not symbol.is_defined:
                raise refused_function(declaration.name) or error(
                    f"function '{declaration.name}' is not defined in any input", word=declaration.name
                )
            function = ir.Function(name, declaration.position, declaration.is_kernel, self.target)
            function.result = result_type(declaration.returns)
            self._functions[name] = function
            self.module.functions.append(function)
            self.pending.append((symbol, function))
        return self._functions[name]

    def address(self, symbol: Symbol) -> ir.Symbol:
        """The symbol, for code or data that takes its address."""
        declaration = symbol.declaration
        if isinstance(declaration, syntax.Function):
            if declaration.is_kernel:
                raise unsupported("taking a kernel's address (dynamic parallelism) is not supported")
            # The linker keeps one unit's copy, whose shared memory is laid out for that unit's kernels.
            # So where there may be several units, calls by name get another copy.
            function = self.function(symbol, "" if self.program.has_indirect_calls else ".address")
            function.address_taken = True
            return function
        if not symbol.is_defined and declaration.space != "shared":
            raise error(f"variable '{declaration.name}' is not defined in any input", word=declaration.name)
        if self.options.check and declaration.initializer is not None and symbol.name not in self._variables:
            self.pending.append((symbol, None))  # so as to need all that it points to
        return self.variable(symbol.name, declaration)

    def variable(self, name: str, declaration: syntax.Variable) -> ir.Variable:
        if declaration.space == "shared" and declaration.linkage == "extern":
            # They all begin at one address, and LLVM would take it that two variables never overlap.
            dynamic = self.module.own_variable("dynamic", ir.SHARED, 0, declaration.position)
            dynamic.align = max(dynamic.align, size_and_alignment(declaration)[1])
            return dynamic
        if name not in self._variables:
            if is_opaque(declaration):
                raise refuse(declaration.name, TEXTURES)
            if declaration.space not in ("global", "const", "shared"):
                raise unsupported(f"a .{declaration.space} variable outside a function is not supported")
            if declaration.space == "shared" and declaration.initializer is not None:
                raise error("a .shared variable cannot have an initialiser", declaration.position)
            size, align = size_and_alignment(with_known_size(declaration))
            if declaration.linkage == "extern":
                size, align = 0, max(align, 16)
            elif size == 0:
                raise error(f"array '{declaration.name}' has no size", declaration.position)
            if declaration.space == "shared" and size % 16 == 0:
                align = max(align, 16)  # so that neighbouring accesses can be joined
            variable = ir.Variable(name, declaration.position, SPACES[declaration.space], size, align)
            self._variables[name] = variable
            self.module.variables.append(variable)
        return self._variables[name]

    def define(self, name: str, declaration: syntax.Variable, file: File) -> ir.Variable:
        """Make this unit the one that holds a .global or .const variable."""
        variable = self.variable(name, declaration)

        def resolve(target: str) -> ir.Symbol:
            if target not in file.symbols:
                raise error(f"'{target}' is not declared", declaration.position, target)
            return self.address(file.symbols[target])

        if not variable.defined:
            variable.defined = True
            variable.data, variable.relocations = initial_value(with_known_size(declaration), resolve)
        return variable
