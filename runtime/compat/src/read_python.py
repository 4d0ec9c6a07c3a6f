"""Runs in the Python component, and reads the user's files there. It executes none of them."""

import ast
import builtins
import importlib
import sys
from types import ModuleType
from typing import Any

# The renderer's variables: each file's `path` and `text`, and the paths of all modules.
context: dict[str, Any]

GAP = "\ue000"
TABLES = {"__salt__": False, "__states__": True}
CATCHES_IMPORTS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
# Their members are looked up in `__salt__` and `__states__`, so any name can be imported.
BY_FUNCTION = ("salt.modules", "salt.states")
MACHINE = "python_salt.machine"


def constant(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_name(node: ast.AST, names: object) -> bool:
    return isinstance(node, ast.Name) and node.id in names  # type: ignore[operator]


class Reader(ast.NodeVisitor):
    def __init__(self, neighbours: set[str]) -> None:
        self.neighbours = neighbours
        self.findings: list[dict[str, object]] = []
        self.calls: list[dict[str, object]] = []
        self.tested: set[str | None] = set()
        self.imported: dict[str, object] = {}
        self.is_guarded = False
        self.reaches_machine = False

    def lacks(self, line: int, name: str) -> None:
        fix = "the file catches that error: see what it does then"
        if not self.is_guarded:
            fix = "do without it, or call a program with cmd.run"
        problem = f"Python's `{name}` is not in the sandbox"
        self.findings.append(
            {"line": line, "is_error": not self.is_guarded, "problem": problem, "fix": fix}
        )

    def load(self, line: int, name: str) -> ModuleType | None:
        if name.partition(".")[0] in self.neighbours or name.startswith(BY_FUNCTION):
            return None
        try:
            return importlib.import_module(name)
        except ImportError:
            self.lacks(line, name)
            return None

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            if module := self.load(node.lineno, alias.name):
                first = alias.name.partition(".")[0]
                self.imported[alias.asname or first] = (
                    module if alias.asname else sys.modules[first]
                )

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        if node.level or not node.module or not (module := self.load(node.lineno, node.module)):
            return
        for alias in node.names:
            if hasattr(module, alias.name):
                self.imported[alias.asname or alias.name] = getattr(module, alias.name)
            elif alias.name != "*":
                self.load(node.lineno, f"{node.module}.{alias.name}")

    def visit_Try(self, node: ast.Try) -> None:
        outer = self.is_guarded
        self.is_guarded |= any(
            not handler.type or any(is_name(it, CATCHES_IMPORTS) for it in ast.walk(handler.type))
            for handler in node.handlers
        )
        before = len(self.findings)
        for statement in node.body:
            self.visit(statement)
        has_failed = len(self.findings) > before
        # A handler that imports another name is reached only if the first was missing.
        self.is_guarded = outer or not has_failed
        for handler in node.handlers:
            self.visit(handler)
        self.is_guarded = outer
        for statement in node.orelse + node.finalbody:
            self.visit(statement)

    def resolve(self, node: ast.AST) -> object:
        """What a dotted name means, as far as it leads through imported modules."""
        if isinstance(node, ast.Name):
            return self.imported.get(node.id)
        if not isinstance(node, ast.Attribute):
            self.visit(node)
            return None
        owner = self.resolve(node.value)
        if not isinstance(owner, ModuleType):
            return None
        name = f"{owner.__name__}.{node.attr}"
        if name.startswith(BY_FUNCTION) or not isinstance(node.ctx, ast.Load):
            return None
        # Code asks other libraries for what only some systems have, after a test.
        if name.startswith("salt.") and not hasattr(owner, node.attr):
            self.lacks(node.lineno, name)
        return getattr(owner, node.attr, None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.resolve(node)

    def visit_Call(self, node: ast.Call) -> None:
        callee = builtins.open if is_name(node.func, ["open"]) else self.resolve(node.func)
        home = str(getattr(callee, "__module__", ""))
        is_direct = home.startswith((f"{MACHINE}.files", f"{MACHINE}.programs", "subprocess"))
        if (is_direct or callee is builtins.open) and not self.reaches_machine:
            self.reaches_machine = True
            self.findings.append(
                {
                    "line": node.lineno,
                    "problem": f"`{ast.unparse(node.func)}` reaches the machine directly",
                    "fix": "grant what the file needs under `python_permissions` in the config",
                }
            )
        for argument in node.args + node.keywords:
            self.visit(argument)

    def visit_Compare(self, node: ast.Compare) -> None:
        if is_name(node.comparators[0], TABLES):
            self.tested.add(constant(node.left))
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        table = node.value
        if isinstance(table, ast.Name) and table.id in TABLES and isinstance(node.ctx, ast.Load):
            name = constant(node.slice) or GAP
            self.calls.append({"line": node.lineno, "name": name, "is_state": TABLES[table.id]})
        self.generic_visit(node)


def names(tree: ast.Module) -> list[str]:
    """Those that it may take in place of its file's."""
    found, is_virtual = [], False
    for node in tree.body:
        if isinstance(node, ast.Assign) and is_name(node.targets[0], ["__virtualname__"]):
            found.append(constant(node.value))
        elif isinstance(node, ast.FunctionDef) and node.name == "__virtual__":
            is_virtual = True
            found += [constant(it.value) for it in ast.walk(node) if isinstance(it, ast.Return)]
    return [name for name in found if name and is_virtual]


def functions(tree: ast.Module) -> list[str] | None:
    """Every name that may be a function of the module. None if it makes some as it runs."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            found.add(node.name)
        elif is_name(node, ["globals"]):
            return None
    for node in tree.body:
        if isinstance(node, ast.Assign):
            found |= {it.id for it in node.targets if isinstance(it, ast.Name)}
            if is_name(node.targets[0], ["__func_alias__"]) and isinstance(node.value, ast.Dict):
                found |= {constant(alias) or "" for alias in node.value.values}
    return sorted(found)


def read(path: str, text: str, neighbours: dict[str, set[str]]) -> dict[str, object]:
    try:
        tree = ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError) as error:
        line, fix = getattr(error, "lineno", 1), "correct it: the file is not judged"
        fault = {"line": line, "is_error": True, "problem": "Python syntax error", "fix": fix}
        return {"findings": [fault]}
    folders = ["_utils", path.partition("/")[0]]
    reader = Reader(set().union(*(neighbours.get(folder, ()) for folder in folders)))
    reader.visit(tree)
    return {
        "findings": reader.findings,
        "calls": [call for call in reader.calls if call["name"] not in reader.tested],
        "names": names(tree),
        "functions": functions(tree),
    }


def run() -> list[dict[str, object]]:
    neighbours: dict[str, set[str]] = {}
    for folder, name, *_ in (path.split("/") for path in context["paths"] if path):  # noqa: F821
        neighbours.setdefault(folder, set()).add(name.removesuffix(".py"))
    for modules in neighbours.values():
        # The component's own modules come first.
        modules -= sys.modules.keys()
    return [read(file["path"], file["text"], neighbours) for file in context["files"]]  # noqa: F821
