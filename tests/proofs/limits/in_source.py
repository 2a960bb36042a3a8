"""Finding the limits that the source enforces, so that none can be added without a case in the sweep.

It finds what is in `cms/core/limits.py`, a shape's upper bounds, a `TooLarge`, a comparison that leads to a
refusal, and a number that a refusal spells out. It does not find a length inside a regular expression, or a
comparison whose refusal is made elsewhere.
"""

import ast
import re

from cms.core import limits
from tests.servers import ROOT

_CONSTANT = re.compile(r"_?[A-Z][A-Z_]+").fullmatch
_MAY_REFUSE = re.compile(r"raise |TooLarge|max_length=|\bl[et]=").search
_UPPER_BOUNDS = ("max_length", "le", "lt")
_ORDERINGS = (ast.Gt, ast.GtE, ast.Lt, ast.LtE)


def enforced_limits():
    """The file and name of each: a constant, or `Class.member` for a bound that is written in place."""
    shared = {name for name in vars(limits) if _CONSTANT(name)}
    found = {("cms/core/limits.py", name) for name in shared}
    for path in (*ROOT.glob("cms/**/*.py"), *ROOT.glob("agents/**/*.py")):
        if "migrations" not in path.parts and _MAY_REFUSE(source := path.read_text()):
            names = set(_limits_in(ast.parse(source), "")) - shared
            found |= {(_home_of(name, path, source), name) for name in names}
    return found


def _home_of(name, path, source):
    """The file that a constant is imported from, or else this one."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and name in (each.name for each in node.names):
            return f"{node.module.replace('.', '/')}.py"
    return path.relative_to(ROOT).as_posix()


def _limits_in(node, place):
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        place = node.name
    elif isinstance(node, ast.AnnAssign | ast.Assign):
        target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
        place = f"{place}.{ast.unparse(target)}".lstrip(".")
    elif isinstance(node, ast.Call):
        yield from _bounds_given_to(node, place)
    elif isinstance(node, ast.Raise):
        for part in ast.walk(node):
            if isinstance(part, ast.FormattedValue) and part.format_spec:
                yield from _constants_in(part.value)
    elif isinstance(node, ast.If) and any(isinstance(each, ast.Raise) for each in node.body):
        for test in ast.walk(node.test):
            if isinstance(test, ast.Compare) and isinstance(test.ops[-1], _ORDERINGS):
                yield from _constants_in(test) or ([place] if _has_number(test) else [])
    for child in ast.iter_child_nodes(node):
        yield from _limits_in(child, place)


def _bounds_given_to(call, place):
    # Pydantic's `Field`, under either of its names here. A form's or a column's bound repeats one of these.
    is_shape = ast.unparse(call.func) in ("Field", "pydantic.Field", "Setting")
    for keyword in call.keywords:
        if is_shape and keyword.arg in _UPPER_BOUNDS:
            yield from _constants_in(keyword.value) or [place]
        elif keyword.arg == "limit" and ast.unparse(call.func) == "TooLarge":
            yield from _constants_in(keyword.value)


def _constants_in(node):
    names = (getattr(each, "id", None) or getattr(each, "attr", "") for each in ast.walk(node))
    return [name for name in names if _CONSTANT(name)]


def _has_number(test):
    sides = (test.left, *test.comparators)
    return any(
        isinstance(each, ast.Constant) and isinstance(each.value, int) and each.value > 2 for each in sides
    )
