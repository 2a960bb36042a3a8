"""Changing code that is already imported. Nothing is put back, so do it only in a forked process."""

import ast
import gc
import sys
from importlib import import_module
from types import FunctionType

from pydantic import BaseModel


class Unimportable(Exception):
    """The mutated module would fail as it is imported, and so would any test."""


class Program:
    def __init__(self, units):
        self.modules = {unit.path: import_module(unit.path[:-3].replace("/", ".")) for unit in units}
        paths = {module.__file__: path for path, module in self.modules.items()}
        gc.unfreeze()
        # Found by their code, which reaches those behind a decorator or a property too.
        self.functions = {
            (paths[each.__code__.co_filename], each.__code__.co_qualname): each
            for each in gc.get_objects()
            if type(each) is FunctionType and each.__code__.co_filename in paths
        }

    def mutate(self, mutant):
        unit, mutation = mutant.unit, mutant.mutation
        _rewrite(unit.node, lambda node: mutation.replacement if node is mutation.node else node)
        if unit.is_function:
            self._redefine(unit.path, unit.name, unit.node)
        elif unit.owner:
            self._remake(unit.path, unit.owner)
        else:
            self._reassign(unit)

    def watch(self, mutants):
        """Returns a set that gains the key of each mutant as soon as that could make a difference."""
        met, keys = set(), {}
        for mutant in mutants:
            if mutant.unit.is_function:
                keys.setdefault((id(mutant.mutation.witness), mutant.mutation.outcome), []).append(mutant.key)

        def note(place, *condition):
            met.update(keys.get((place, bool(condition[0]) if condition else None), ()))
            return condition[0] if condition else None

        def call(node, *condition):
            return ast.Call(ast.Name("_note", ast.Load()), [ast.Constant(id(node)), *condition], [])

        def watched(node):
            if (id(node), None) in keys:
                return ast.If(ast.Constant(True), [ast.Expr(call(node)), node], [])
            return call(node, node) if (id(node), True) in keys or (id(node), False) in keys else node

        for unit in {mutant.unit for mutant in mutants if mutant.unit.is_function}:
            self.modules[unit.path]._note = note
            _rewrite(unit.node, watched)
            unit.node.body.insert(0, ast.Expr(call(unit.node)))
            self._redefine(unit.path, unit.name, unit.node)
        return met

    def _redefine(self, path, name, node):
        node.decorator_list = []
        old = self.functions[path, name]
        if old.__closure__:
            # It calls `super()`, so its new code must name its class too.
            node.body.insert(0, ast.Expr(ast.Name("__class__", ast.Load())))
            holder = ast.parse("class Holder: pass").body[0]
            holder.body = [node]
            new = vars(self._execute(path, holder, {})["Holder"])[node.name]
        else:
            new = self._execute(path, node, {})[node.name]
        old.__code__, old.__defaults__, old.__kwdefaults__ = (
            new.__code__,
            new.__defaults__,
            new.__kwdefaults__,
        )

    def _remake(self, path, node):
        """Gives a class the defaults of its fields anew, and a pydantic model their bounds too."""
        old, new = getattr(self.modules[path], node.name), self._execute(path, node, {})[node.name]
        if issubclass(old, BaseModel):
            old.__pydantic_validator__ = new.__pydantic_validator__
        else:
            maker = "__new__" if issubclass(old, tuple) else "__init__"
            getattr(old, maker).__defaults__ = getattr(new, maker).__defaults__

    def _reassign(self, unit):
        """Sets the constant again, and whatever the module makes from it, wherever they were imported."""
        names, body = vars(self.modules[unit.path]), unit.module.body
        before, changed = dict(names), set()
        for node in body[body.index(unit.node) :]:
            mentioned = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            if node is not unit.node and changed.isdisjoint(mentioned):
                continue
            if isinstance(node, ast.FunctionDef):
                self._redefine(unit.path, node.name, node)
            elif isinstance(node, ast.ClassDef) and issubclass(names[node.name], BaseModel):
                self._remake(unit.path, node)
            elif isinstance(node, ast.ClassDef):
                for method in node.body:
                    if isinstance(method, ast.FunctionDef) and method.args.defaults:
                        self._redefine(unit.path, f"{node.name}.{method.name}", method)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                try:
                    self._execute(unit.path, node, names)
                except (LookupError, TypeError, ValueError) as error:
                    raise Unimportable from error
                changed = {name for name in before if names[name] is not before[name]}
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith(("agents.", "cms.")):
                for name in changed:
                    if vars(module).get(name) is before[name]:
                        setattr(module, name, names[name])

    def _execute(self, path, node, names):
        module = self.modules[path]
        code = compile(ast.fix_missing_locations(ast.Module([node], [])), module.__file__, "exec")
        exec(code, vars(module), names)
        return names


def _rewrite(root, replace):
    class Rewriter(ast.NodeTransformer):
        def visit(self, node):
            return replace(self.generic_visit(node))

    Rewriter().generic_visit(root)
    # A node that was made has no place in the file, and its children's places may not fit the one it is given.
    for node in ast.walk(root):
        if hasattr(node, "lineno"):
            node.end_lineno, node.col_offset, node.end_col_offset = node.lineno, 0, 0
