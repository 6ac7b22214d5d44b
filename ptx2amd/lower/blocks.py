"""Flattens a function's scopes into basic blocks, and notes which blocks write each register."""

from .. import ir, syntax
from ..diagnostics import InputError, Problem, error
from .forms import Match, match
from .scopes import Bundle, Register, Scope, Special
from .types import PRED

ENDS_BLOCK = frozenset(("bra", "brx", "ret", "exit"))
Step = tuple[syntax.Instruction, Match, Scope]


class BasicBlock:
    """A block of PTX. Its instructions may lower to several IR blocks, of which `start` is the first."""

    def __init__(self, label: str = "") -> None:
        self.start = ir.Block(label)
        self.steps: list[Step] = []
        self.successors: list[BasicBlock] = []
        self.following: BasicBlock | None = None  # where control falls through to
        self.values: dict[Register, ir.Value] = {}  # what its registers hold so far, and at last at its end
        self.incoming: list[tuple[BasicBlock, ir.Block]] = []  # each edge here, and the IR block it leaves


class Body:
    """The blocks of one function, in the order of the text."""

    def __init__(self, tree: syntax.Scope, parameters: Scope) -> None:
        self.entry = BasicBlock()
        self.blocks = [self.entry]
        self.problems: list[Problem] = []
        self.is_declared = True  # no declaration failed
        self.hidden: dict[str, Register] = {}
        self.addressed: list[Bundle] = []  # parameters whose address is taken
        for entity in parameters.declared.values():
            if isinstance(entity, Register | Bundle):
                entity.definitions.add(self.entry)
        self._flatten(tree, Scope(parameters, parameters.symbols))
        for block in self.blocks:
            self._connect(block)

    def hidden_register(self, name: str) -> Register:
        return self.hidden.setdefault(name, Register(PRED, set()))

    def _begin_block(self, label: str = "") -> BasicBlock:
        last = self.blocks[-1]
        if last.steps or last is self.entry:
            last.following = BasicBlock()
            self.blocks.append(last.following)
        start = self.blocks[-1].start
        start.label = start.label or label
        return self.blocks[-1]

    def _flatten(self, tree: syntax.Scope, scope: Scope) -> None:
        labels, used = scope.labels, False
        for statement in tree.statements:
            try:
                if type(statement) is syntax.Instruction:
                    used = True
                    self._add(statement, scope)
                elif isinstance(statement, syntax.Label):
                    if statement.name in labels:
                        raise error(f"label '{statement.name}' is defined twice")
                    labels[statement.name] = self._begin_block(statement.name)
                elif isinstance(statement, syntax.Scope):
                    used = True
                    self._flatten(statement, Scope(scope, scope.symbols))
                elif isinstance(statement, syntax.Variable):
                    if used and _shadows(statement, scope):
                        scope = Scope(scope, scope.symbols)  # instructions above still mean the outer name
                    scope.declare_variable(statement)
                elif isinstance(statement, syntax.Prototype | syntax.Targets):
                    scope.declare(statement.name, statement.position, statement)
            except InputError as failure:
                self.problems += failure.placed(getattr(statement, "position", -1))
                self.is_declared &= not isinstance(statement, syntax.Variable)

    def _add(self, instruction: syntax.Instruction, scope: Scope) -> None:
        block, (spelling, operands, _, _) = self.blocks[-1], instruction
        found = match(spelling, len(operands))
        block.steps.append((instruction, found, scope))
        opcode = found.opcode
        if found.defines or (opcode == "st" and "param" in spelling):
            _note_definition(operands[0], scope, block)
        if found.form.writes:
            self.hidden_register(found.form.writes).definitions.add(block)
        if opcode in ENDS_BLOCK:
            self._begin_block()
        elif opcode in ("mov", "cvta"):
            source = operands[1].name if type(operands[1]) is syntax.Symbolic else operands[1]
            if type(source) is str and type(entity := scope[source]) is Bundle and entity.is_parameter:
                self.addressed.append(entity)

    def _connect(self, block: BasicBlock) -> None:
        targets: list[BasicBlock] = []
        if block.steps and (opcode := block.steps[-1][1].opcode) in ENDS_BLOCK:
            instruction, _, scope = block.steps[-1]
            try:
                if opcode == "bra":
                    targets = [scope.label(str(instruction.operands[0]))]
                elif opcode == "brx":
                    targets = branch_targets(instruction.operands[1], scope)
            except InputError as failure:
                self.problems += failure.placed(instruction.position)
                block.steps.pop()
            if not instruction.guard:
                block.following = None
        # The fall-through goes last, which keeps reverse postorder close to the order of the text.
        block.successors = list(dict.fromkeys([*targets, block.following] if block.following else targets))


def branch_targets(operand: syntax.Operand, scope: Scope) -> list[BasicBlock]:
    table = scope[str(operand)]
    if not isinstance(table, syntax.Targets) or table.kind != "branchtargets":
        raise error(f"'{operand}' is not a .branchtargets list", word=str(operand))
    return [scope.label(name) for name in table.targets]


def _shadows(variable: syntax.Variable, scope: Scope) -> bool:
    name = variable.name if variable.copies is None else f"{variable.name}0"
    return not isinstance(scope[name], Special) and name not in scope.declared


def _note_definition(operand: syntax.Operand, scope: Scope, block: BasicBlock) -> None:
    if isinstance(operand, str):
        entity = scope[operand]
        if type(entity) is Special:
            del scope[operand]  # its declaration may come later
            if "." in operand:  # a video instruction's `d.h0`
                _note_definition(operand.partition(".")[0], scope, block)
        elif type(entity) is Register or type(entity) is Bundle:
            entity.definitions.add(block)
    elif isinstance(operand, syntax.Group):
        for item in operand.items:
            _note_definition(item, scope, block)
    elif isinstance(operand, syntax.Address):
        _note_definition(operand.base, scope, block)
    elif isinstance(operand, syntax.Element):
        _note_definition(operand.array, scope, block)
