"""Finding the targets' mutants, each under a name that does not depend on its line."""

import ast
import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.mutation.operators import Mutation, mutations
from tests.mutation.targets import GROUPS


def fingerprint(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass(eq=False)
class Unit:
    """A function, a method, a constant of a module, or the default of a class's field."""

    group: str
    path: str
    name: str
    node: ast.stmt
    module: ast.Module
    owner: ast.ClassDef | None

    @property
    def is_function(self):
        return isinstance(self.node, ast.FunctionDef)

    @cached_property
    def fingerprint(self):
        return fingerprint(ast.dump(self.node))

    def __str__(self):
        return f"{self.path}::{self.name}"


@dataclass(eq=False)
class Mutant:
    unit: Unit
    name: str
    mutation: Mutation

    @cached_property
    def key(self):
        return f"{self.unit}: {self.name}"


def find_mutants():
    return [
        mutant
        for name, group in GROUPS.items()
        for target in group.code
        for unit in _units(name, target)
        for mutant in _mutants(unit)
    ]


def _units(group, target):
    path, _, wanted = target.partition("::")
    module = ast.parse(Path(path).read_text())
    units = []
    for top in module.body:
        owner = top if isinstance(top, ast.ClassDef) else None
        for node in top.body if owner else [top]:
            # An enum's members are made with their class, which a mutant comes too late for.
            if (name := _name_of(node)) and not (owner and isinstance(node, ast.Assign)):
                units.append(Unit(group, path, f"{top.name}.{name}" if owner else name, node, module, owner))
    if not (units := [unit for unit in units if wanted in ("", unit.name)]):
        raise LookupError(f"There is no {target} to mutate.")
    return units


def _name_of(node):
    match node:
        # An event is registered as its module is imported, which a mutant comes too late for.
        case ast.Assign() if "register_event(" in ast.unparse(node):
            return None
        # A type's alias, and a dataclass's way of making a default.
        case ast.Assign(value=ast.Subscript()) | ast.AnnAssign(value=ast.Call(ast.Name("field"))):
            return None
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return None


def _mutants(unit):
    seen = Counter()
    for mutation in mutations(unit.node):
        seen[mutation.name] += 1
        place = seen[mutation.name]
        yield Mutant(unit, mutation.name + (f" #{place}" if place > 1 else ""), mutation)
