"""Tools that are written in Python: their schemas, and their functions."""

from __future__ import annotations

import ast
import os
import sys
import threading
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Schema = dict[str, Any]
    Function = ast.FunctionDef | ast.AsyncFunctionDef

BODY_FILE = "<python tool>"
PLAIN_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "None": "null"}
LISTS = {"list", "List", "Sequence", "Iterable", "Collection", "tuple", "Tuple", "set", "Set"}
MAPS = {"dict", "Dict", "Mapping"}


def parse(name: str, file: str | None, source: str) -> ast.Module:
    if file is not None:
        return ast.parse(source.removeprefix("\ufeff"), file)
    # Taking the indentation away would change strings of several lines.
    is_indented = next((line for line in source.splitlines() if line.strip()), "")[:1].isspace()
    statements: Any = ast.parse("if 1:\n" + source if is_indented else source, BODY_FILE).body
    module: Any = ast.parse("def tool(input: str): pass")
    module.body[0].name = name
    module.body[0].body[:0] = ast.increment_lineno(statements[0], -1).body if is_indented else statements
    return ast.fix_missing_locations(module)  # type: ignore[no-any-return]


def last_name(node: ast.expr) -> str:
    """`List` for `typing.List`."""
    return ast.unparse(node).rpartition(".")[2]


def union_of(hints: list[ast.expr]) -> Schema:
    schemas = [schema_of(hint) for hint in hints]
    if not all(schemas):
        return {}
    return {"anyOf": [option for schema in schemas for option in schema.get("anyOf", [schema])]}


def choices_of(hints: list[ast.expr]) -> Schema:
    try:
        choices = [ast.literal_eval(hint) for hint in hints]
    except ValueError:
        return {}
    kinds = {PLAIN_TYPES.get(type(choice).__name__) for choice in choices}
    return {"type": kinds.pop(), "enum": choices} if len(kinds) == 1 and all(kinds) else {"enum": choices}


def text_of(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def schema_of(hint: ast.expr | None) -> Schema:
    """Anything fits a hint that JSON has no name for."""
    if hint is None:
        return {}
    if (quoted := text_of(hint)) is not None:
        try:
            return schema_of(ast.parse(quoted, mode="eval").body)
        except SyntaxError:
            return {"description": quoted}
    if isinstance(hint, ast.BinOp):
        return union_of([hint.left, hint.right])
    if not isinstance(hint, ast.Subscript):
        return generic_schema(last_name(hint), [])
    inner = hint.slice
    return generic_schema(last_name(hint.value), inner.elts if isinstance(inner, ast.Tuple) else [inner])


def generic_schema(name: str, inner: list[ast.expr]) -> Schema:
    if name in PLAIN_TYPES:
        return {"type": PLAIN_TYPES[name]}
    if name in LISTS:
        is_uniform = len(inner) == 1 or (len(inner) == 2 and last_name(inner[1]) == "")
        return {"type": "array", "items": schema_of(inner[0]) if is_uniform else {}}
    if name in MAPS:
        values = schema_of(inner[1]) if len(inner) == 2 else {}
        return {"type": "object", "additionalProperties": values} if values else {"type": "object"}
    if not inner:
        return {}
    if name == "Annotated":
        notes = [text for text in map(text_of, inner[1:]) if text]
        return {**schema_of(inner[0]), **({"description": notes[0]} if notes else {})}
    if name == "Literal":
        return choices_of(inner)
    if name == "Optional":
        return union_of([*inner, ast.Constant(None)])
    return union_of(inner) if name == "Union" else {}


def describe(name: str, file: str | None, source: str) -> Schema:
    """Reads the signature without running the file, which may need an approval or the sandbox first."""
    functions: dict[str, Function] = {
        statement.name: statement
        for statement in parse(name, file, source).body
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef))
    }
    if name not in functions:
        others = f"; it has {', '.join(functions)}" if functions else ""
        raise LookupError(f"{os.path.basename(file or '')} has no top-level `def {name}`{others}")
    signature = functions[name].args
    if signature.posonlyargs:
        raise TypeError("a tool's arguments come by name, so its signature cannot have a `/`")

    required = signature.args[: len(signature.args) - len(signature.defaults)]
    required += [
        each for each, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if not default
    ]
    parameters = {
        "type": "object",
        "properties": {
            each.arg: schema_of(each.annotation) for each in signature.args + signature.kwonlyargs
        },
        "required": [each.arg for each in required],
        "additionalProperties": signature.kwarg is not None,
    }
    return {"description": ast.get_docstring(functions[name]) or "", "parameters": parameters}


class Loader:
    """Runs each file once, from the text that the run started with."""

    def __init__(self, presets: dict[str, Any]) -> None:
        self.presets = presets
        self.modules: dict[str, types.ModuleType] = {}
        self.lock = threading.RLock()

    def call(self, name: str, file: str | None, source: str, named: dict[str, Any]) -> Any:
        with self.lock:
            if (file or name) not in self.modules:
                self.modules[file or name] = self.load(name, file, source)
        result = getattr(self.modules[file or name], name)(**named)
        if not isinstance(result, types.CoroutineType):
            return result
        import asyncio

        return asyncio.run(result)

    def load(self, name: str, file: str | None, source: str) -> types.ModuleType:
        # Under its own name, a file called `email.py` would take the place of Python's.
        module = types.ModuleType(f"nexa_tool_{len(self.modules)}")
        vars(module).update(self.presets)
        sys.modules[module.__name__] = module
        if file is not None:
            module.__file__ = file
            if os.path.dirname(file) not in sys.path:
                sys.path.append(os.path.dirname(file))
        exec(compile(parse(name, file, source), file or BODY_FILE, "exec", dont_inherit=True), vars(module))
        return module
