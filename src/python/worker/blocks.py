"""Compiles `python!` blocks, and finds out what they read and define."""

from __future__ import annotations

import ast
import functools
import opcode
import types

from .errors import BLOCK_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

IMPORTS = (ast.Import, ast.ImportFrom)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
READS = {opcode.opmap["LOAD_NAME"], opcode.opmap["LOAD_GLOBAL"]}
WRITES = {opcode.opmap["STORE_NAME"], opcode.opmap["STORE_GLOBAL"]}
# What a block gives if it reaches its end without `return`.
NO_VALUE = ...


def compile_statements(statements: list[ast.stmt]) -> types.CodeType:
    module = ast.fix_missing_locations(ast.Module(statements, []))
    return compile(module, BLOCK_FILE, "exec", dont_inherit=True)


def compile_function_body(statements: list[ast.stmt]) -> types.CodeType:
    function: Any = ast.parse("def block(): pass").body[0]
    function.body = [*statements, ast.Return(ast.Constant(NO_VALUE))]
    return next(inner_code(compile_statements([function])))


def inner_code(code: types.CodeType) -> Iterator[types.CodeType]:
    return (constant for constant in code.co_consts if isinstance(constant, types.CodeType))


def global_accesses(code: types.CodeType) -> Iterator[tuple[int, str]]:
    import dis

    return (
        (step.opcode, step.argval) for step in dis.get_instructions(code) if step.opcode in READS | WRITES
    )


def names_written(code: types.CodeType) -> set[str]:
    return {name for operation, name in global_accesses(code) if operation in WRITES}


def names_read(code: types.CodeType) -> set[str]:
    """The global names that it reads without having bound them first."""
    read: set[str] = set()
    written: set[str] = set()
    for operation, name in global_accesses(code):
        if operation in WRITES:
            written.add(name)
        elif name not in written:
            read.add(name)
    for inner in inner_code(code):
        read |= names_read(inner) - written
    return read


class IntoFunction(ast.NodeTransformer):
    """Fits statements for a function body whose variables are all global."""

    def __init__(self) -> None:
        self.depth = 0

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        self.depth += 1
        self.generic_visit(node)
        self.depth -= 1
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.AST:
        return ast.copy_location(ast.Global(node.names), node) if self.depth == 1 else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        # A simple annotated name cannot be global.
        if self.depth == 0:
            node.simple = 0
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.names[0].name != "*":
            return node
        return ast.increment_lineno(
            ast.parse(f"exec({ast.unparse(node)!r}, globals())").body[0], node.lineno - 1
        )


def is_import(statement: ast.stmt) -> bool:
    """Also a `try` that chooses between imports."""
    if isinstance(statement, ast.Try):
        return all(isinstance(inner, IMPORTS) for inner in statement.body)
    return isinstance(statement, IMPORTS)


def is_definition(statement: ast.stmt) -> bool:
    return is_import(statement) or isinstance(statement, (*FUNCTIONS, ast.ClassDef))


class Block:
    def __init__(self, source: str) -> None:
        self.source = source
        self.statements = ast.parse(source, BLOCK_FILE).body
        try:
            self.code = compile_statements(self.statements)
        except SyntaxError:
            # It may be that it returns. If something else is wrong, this finds that too.
            self.code = self.compile_as_function()

    def compile_as_function(self) -> types.CodeType:
        # `return` must leave `with` and `try` as it does in a function, so it cannot be an exception.
        statements = IntoFunction().visit(ast.parse(self.source, BLOCK_FILE)).body
        plain = compile_function_body(statements)
        names = sorted(name for name in {*plain.co_varnames, *plain.co_cellvars} if name.isidentifier())
        return compile_function_body([ast.Global(names), *statements]) if names else plain

    def run(self, namespace: dict[str, Any]) -> Any:
        result = eval(self.code, namespace)
        return result if self.code.co_name == "block" else NO_VALUE

    @functools.cached_property
    def imports(self) -> list[str]:
        return [ast.unparse(statement) for statement in self.statements if is_import(statement)]

    @functools.cached_property
    def definitions(self) -> list[types.CodeType]:
        """The top-level `import`, `def` and `class` statements, which can run again after a resume."""
        compiled = []
        for statement in filter(is_definition, ast.parse(self.source, BLOCK_FILE).body):
            try:
                compiled.append(
                    compile_statements(
                        [statement if is_import(statement) else IntoFunction().visit(statement)]
                    )
                )
            except SyntaxError:
                continue  # A `try` around imports may return.
        return compiled

    @functools.cached_property
    def needs(self) -> dict[str, set[str]]:
        """For each name that only those statements bind, the other names that they read."""
        needs: dict[str, set[str]] = {}
        for code in self.definitions:
            for name in names_written(code):
                needs.setdefault(name, set()).update(names_read(code))
        return {name: read for name, read in needs.items() if name not in self.assigned}

    @functools.cached_property
    def assigned(self) -> set[str]:
        others = [
            statement for statement in ast.parse(self.source, BLOCK_FILE).body if not is_definition(statement)
        ]
        code = compile_function_body(IntoFunction().visit(ast.Module(others, [])).body)
        return {*code.co_varnames, *code.co_cellvars}

    def outside_needs(self, name: str) -> set[str] | None:
        """What a definition reads from outside the block's definitions. None if the name is no definition."""
        if name not in self.needs:
            is_from_star = name not in self.assigned and any(line.endswith("*") for line in self.imports)
            return set() if is_from_star else None
        reached = {name}
        waiting = [name]
        while waiting:
            new = self.needs.get(waiting.pop(), set()) - reached
            reached |= new
            waiting += new
        return reached - self.needs.keys()


@functools.lru_cache(maxsize=1024)
def block_of(source: str) -> Block:
    return Block(source)
