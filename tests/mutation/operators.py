"""The small faults that are made in a function or a table, one at a time."""

import ast
import re
from copy import copy
from dataclasses import dataclass

_BOUNDARIES = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_OPPOSITES = {ast.Add: ast.Sub, ast.Sub: ast.Add}
_TWINS = {"all": "any", "any": "all", "min": "max", "max": "min", "sorted": "list", "deepcopy": "dict"}
_TWIN_MEMBERS = {"gt": "ge", "ge": "gt", "lt": "le", "le": "lt", "eq": "ne", "ceil": "floor"}
_SQL = re.compile(r"\b(SELECT|WHERE|AND|OR) ")
_SQL_SWAPS = {
    " <= ": " < ",
    " < ": " <= ",
    " >= ": " > ",
    " > ": " >= ",
    " <> ": " = ",
    " + ": " - ",
    " - ": " + ",
    " AND ": " OR ",
    " OR ": " AND ",
    " DESC ": " ASC ",
    " NOT NULL": " NULL",
}


@dataclass(frozen=True)
class Mutation:
    name: str
    node: ast.AST
    replacement: ast.AST
    # It can matter only to a test that runs this statement, or in which this condition comes out as `outcome`.
    witness: ast.AST
    outcome: bool | None = None


def mutations(node, parent=None, statement=None, *, is_condition=False):
    if _is_wording(node) and not _is_sql(parent):
        return
    statement = node if isinstance(node, ast.stmt) else statement
    for name, replacement in _replacements(node, parent):
        yield Mutation(name, node, replacement, statement)
    if isinstance(node, ast.BoolOp):
        yield from _without_an_operand(node, statement, is_condition)
    if not _is_operand(node, parent) and (is_condition or _is_boolean(node)):
        yield from _forced(node)
    for field, child in _children(node):
        decides = (
            field in ("test", "ifs") or _is_negation(node) or (is_condition and _is_operand(child, node))
        )
        yield from mutations(child, node, statement, is_condition=decides)


def _children(node):
    if isinstance(node, ast.Assert):
        return
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "decorator_list", "format_spec", "op"):
            yield from ((field, each) for each in _listed(value) if isinstance(each, ast.AST))


def _forced(node):
    # Leaving out an operand already makes `and` truer, and `or` falser.
    values = [isinstance(node.op, ast.Or)] if isinstance(node, ast.BoolOp) else [True, False]
    for value in values:
        yield Mutation(f"{_brief(node)} -> {value}", node, ast.Constant(value), node, not value)


def _without_an_operand(node, statement, is_condition):
    word = type(node.op).__name__.lower()
    for operand in node.values:
        rest = [each for each in node.values if each is not operand]
        replacement = ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0]
        is_tested = is_condition or operand is not node.values[-1] or _is_boolean(operand)
        witness = (operand, word == "or") if is_tested else (statement, None)
        yield Mutation(f"without `{word} {_brief(operand)}`", node, replacement, *witness)


def _replacements(node, parent):
    match node:
        case ast.Compare(ops=[op]) if type(op) in _BOUNDARIES:
            yield _swap(node, _but(node, ops=[_BOUNDARIES[type(op)]()]))
        case ast.BinOp(left, op, right) if not _is_type_union(node, parent):
            yield from (_swap(node, side) for side in (left, right))
            if type(op) in _OPPOSITES:
                yield _swap(node, _but(node, op=_OPPOSITES[type(op)]()))
        case ast.Constant(bool(value)):
            yield _swap(node, ast.Constant(not value), parent)
        case ast.Constant(int(value)):
            yield _swap(node, ast.Constant(value + 1), parent)
        case ast.Constant(str(text)) if _SQL.search(text) or _is_sql(parent):
            yield from _in_sql(text)
        case ast.Constant(str(text)) if text and not isinstance(parent, ast.JoinedStr | ast.Subscript):
            if not _is_collection(parent):
                yield _swap(node, ast.Constant("other"), parent)
        case ast.JoinedStr() if not _is_sql(node):
            yield _swap(node, ast.Constant("other"))
        case ast.Name(name) if name in _TWINS and getattr(parent, "func", None) is node:
            yield _swap(node, _but(node, id=_TWINS[name]), parent)
        case ast.Attribute(attr=name) if name in _TWIN_MEMBERS:
            yield _swap(node, _but(node, attr=_TWIN_MEMBERS[name]))
        case ast.Call(function, _, keywords):
            for each in keywords:
                if not isinstance(each.value, ast.Constant) and not _is_wording(each.value):
                    rest = [other for other in keywords if other is not each]
                    yield f"{_brief(function)}() without `{_brief(each)}`", _but(node, keywords=rest)
        case ast.List(items) | ast.Set(items) | ast.Tuple(items) if _is_collection(node, parent):
            for each in items:
                rest = [other for other in items if other is not each]
                yield f"{_brief(node)} without `{_brief(each)}`", _but(node, elts=rest)
        case ast.With([item], body):
            yield f"without `with {_brief(item)}`", ast.If(ast.Constant(True), body, [])
        case ast.Continue():
            yield f"continue -> break, after `{_brief(getattr(parent, 'test', parent))}`", ast.Break()
        case ast.stmt() if _can_be_left_out(node, parent):
            yield f"without `{_brief(node)}`", ast.Pass()


def _in_sql(text):
    for old, new in _SQL_SWAPS.items():
        for found in re.finditer(re.escape(old), text):
            before, after = text[: found.start()], text[found.end() :]
            place = " ".join([*before.split()[-1:], f"[{old.strip()} -> {new.strip()}]", *after.split()[:1]])
            yield f"SQL {place}", ast.Constant(before + new + after)


def _can_be_left_out(node, parent):
    if isinstance(parent, ast.If) and parent.body == [node] and not parent.orelse:
        return False  # Forcing the condition does the same.
    if isinstance(node, ast.Assign):
        return parent is not None and any(
            isinstance(each, ast.Attribute | ast.Subscript)
            for target in node.targets
            for each in ast.walk(target)
        )
    if isinstance(node, ast.Return):
        return not isinstance(parent, ast.FunctionDef)
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    return isinstance(node, ast.AugAssign | ast.Raise)


def _is_wording(node):
    """Text with a space in it is a sentence or part of one, unless it is SQL."""
    match node:
        case ast.keyword("description"):
            return True
        case ast.Constant(str(text)):
            return " " in text and not _SQL.search(text)
        case ast.JoinedStr(parts):
            return not _is_sql(node) and any(map(_is_wording, parts))
        case ast.BinOp(one, _, other) | ast.IfExp(_, one, other):
            return _is_wording(one) or _is_wording(other)
        case ast.Expr(value) | ast.AugAssign(value=value) | ast.Call(ast.Attribute(value, "join")):
            return _is_wording(value)
    return False


def _is_sql(node):
    return isinstance(node, ast.JoinedStr) and any(
        isinstance(part, ast.Constant) and _SQL.search(part.value) for part in node.values
    )


def _is_collection(node, parent=None):
    """Not a tuple that is unpacked or has fixed places, which could only crash without one of them."""
    if isinstance(node, ast.Tuple):
        has_places = isinstance(
            parent, ast.Return | ast.Yield | ast.Subscript | ast.ListComp | ast.SetComp
        ) or (isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Tuple))
        return isinstance(node.ctx, ast.Load) and not has_places
    return isinstance(node, ast.List | ast.Set)


def _is_type_union(node, parent):
    return isinstance(node.op, ast.BitOr) and isinstance(parent, ast.Tuple | ast.Subscript)


def _is_boolean(node):
    return isinstance(node, ast.Compare) or _is_negation(node)


def _is_negation(node):
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _is_operand(node, parent):
    return isinstance(node, ast.expr) and (isinstance(parent, ast.BoolOp) or _is_negation(parent))


def _swap(node, replacement, within=None):
    name = f"{_brief(node)} -> {_brief(replacement)}"
    return (f"{name} in `{_brief(within)}`" if within else name), replacement


def _but(node, **fields):
    changed = copy(node)
    vars(changed).update(fields)
    return changed


def _brief(node):
    text = ast.unparse(node).splitlines()[0].replace('"', "'").replace("\\", "")
    return text if len(text) <= 60 else f"{text[:57]}..."


def _listed(value):
    return value if isinstance(value, list) else [value]
