"""Sizes that ONNX's exporters name by a formula, such as "2*h" or "floor(seq/2) + 1".

Two formulas are told apart by their values for some sizes. They are parsed, and never run.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "ceiling": math.ceil,
    "min": min,
    "max": max,
}
_LONGEST = 1000  # In characters, which bounds how deep a formula can nest.


def is_formula(size: int | str) -> bool:
    """A hyphen between two words is part of a name, as in "batch-size"."""
    return isinstance(size, str) and re.search(r"[+*/%(]| - |-\d", size) is not None


def value_of(size: int | str, sizes: Mapping[str, int]) -> float | None:
    """A size, given those that have names. None if it is unknown, or follows from others."""
    if isinstance(size, int):
        return size if size >= 0 else None
    if size in sizes:
        return sizes[size]
    try:
        return _evaluate(ast.parse(size, mode="eval").body, sizes) if len(size) < _LONGEST else None
    except (SyntaxError, ValueError, TypeError, KeyError, ArithmeticError, RecursionError):
        return None


def _evaluate(node: ast.expr, sizes: Mapping[str, int]) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.Name(id=name):
            return sizes[name]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand, sizes)
        case ast.BinOp(left=left, op=op, right=right):
            return float(_OPERATORS[type(op)](_evaluate(left, sizes), _evaluate(right, sizes)))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return float(_FUNCTIONS[name.lower()](*(_evaluate(each, sizes) for each in arguments)))
    raise ValueError("this is no arithmetic")
