"""A condition is parsed into postfix code, which one kernel evaluates. Nothing in a rule file is ever executed."""

import ast
import itertools
import math
from collections.abc import Iterator, Mapping

import numpy as np

from fieldcraft.core.errors import TeamError, suggest
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.tables import Floats, Table, row_type

INSTRUCTION = row_type(op=np.int32, variable=np.int32, constant=np.float64)
MAX_DEPTH = 40
STACK_SIZE = 2 * MAX_DEPTH + 4
_MAX_LENGTH = 2000

(CONSTANT, VARIABLE, NOT, AND, OR, PLUS, MINUS, TIMES, OVER, LESS, AT_MOST, EQUAL, LEAST, GREATEST) = range(14)
SKIP_IF_FALSE = 14  # past that many instructions, which leaves an `and` false without working out the rest

Instruction = tuple[int, int, float]

_ARITHMETIC: dict[type, int] = {ast.Add: PLUS, ast.Sub: MINUS, ast.Mult: TIMES, ast.Div: OVER}
# The operation, and whether it takes its operands the other way round.
_COMPARISONS: dict[type, tuple[int, bool]] = {
    ast.Lt: (LESS, False),
    ast.LtE: (AT_MOST, False),
    ast.Gt: (LESS, True),
    ast.GtE: (AT_MOST, True),
    ast.Eq: (EQUAL, False),
    ast.NotEq: (EQUAL, False),
}
_FUNCTIONS = {"min": LEAST, "max": GREATEST}
_SYNTAX = "A condition has names, numbers, + - * /, < <= > >= == !=, and, or, not, min, max and brackets."


def compile_condition(text: str, variables: Mapping[str, int], constants: Mapping[str, float]) -> list[Instruction]:
    """Postfix code for `text`. Raises a `TeamError` that gives the cause, to which the caller adds the place."""
    source = " ".join(text.split())
    if len(source) > _MAX_LENGTH:
        raise TeamError(f"the condition is longer than {_MAX_LENGTH} characters. Split it over several rules.")
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError) as error:
        column = getattr(error, "offset", None) or len(source)
        raise TeamError(f"cannot read the condition '{source[:200]}' at character {column}. {_SYNTAX}") from None
    except (RecursionError, MemoryError):
        raise TeamError(f"the condition is nested more than {MAX_DEPTH} deep. Simplify it.") from None
    code: list[Instruction] = []
    for instruction in _Emitter(variables, {"true": 1.0, "false": 0.0, **constants}).emit(tree, 0):
        code.append(instruction)
        if len(code) > 2 * _MAX_LENGTH:  # nested chains of comparisons repeat their middle operands
            raise TeamError("the condition is too complicated. Split it over several rules.")
    return code


class _Emitter:
    def __init__(self, variables: Mapping[str, int], constants: Mapping[str, float]) -> None:
        self._variables, self._constants = variables, constants

    def emit(self, node: ast.expr, depth: int) -> Iterator[Instruction]:
        if depth > MAX_DEPTH:
            raise TeamError(f"the condition is nested more than {MAX_DEPTH} deep. Simplify it.")
        match node:
            case ast.Constant(value=int() | float() as value):
                yield CONSTANT, 0, float(value) if value < 1e300 else math.inf
            case ast.Name(id=name) if name in self._constants:  # first, so that a new variable breaks no file
                yield CONSTANT, 0, self._constants[name]
            case ast.Name(id=name) if name in self._variables:
                yield VARIABLE, self._variables[name], 0.0
            case ast.Name(id=name):
                raise TeamError(f"there is no variable '{name}'. {suggest(name, [*self._variables, *self._constants])}")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                yield from self.emit(operand, depth + 1)
                yield NOT, 0, 0.0
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                yield from self._fold(MINUS, [ast.Constant(0), operand], depth)
            case ast.BoolOp(op=ast.And(), values=[first, *others]):
                yield from self.emit(first, depth + 1)
                for other in others:
                    rest = list(itertools.islice(self.emit(other, depth + 1), 2 * _MAX_LENGTH))
                    yield from [(SKIP_IF_FALSE, len(rest) + 1, 0.0), *rest, (AND, 0, 0.0)]
            case ast.BoolOp(values=values):
                yield from self._fold(OR, values, depth)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                yield from self._fold(_ARITHMETIC[type(op)], [left, right], depth)
            case ast.Call(func=ast.Name(id=name), args=[_, _, *_] as args, keywords=[]) if name in _FUNCTIONS:
                yield from self._fold(_FUNCTIONS[name], args, depth)
            case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
                yield from self._compare(node, depth)
            case _:
                raise TeamError(f"a condition cannot hold what stands at character {node.col_offset + 1}. {_SYNTAX}")

    def _fold(self, op: int, operands: list[ast.expr], depth: int) -> Iterator[Instruction]:
        for k, operand in enumerate(operands):
            yield from self.emit(operand, depth + 1)
            if k > 0:
                yield op, 0, 0.0

    def _compare(self, node: ast.Compare, depth: int) -> Iterator[Instruction]:
        operands = [node.left, *node.comparators]
        for k, comparison in enumerate(node.ops):
            op, swapped = _COMPARISONS[type(comparison)]
            yield from self._fold(op, operands[k : k + 2][:: -1 if swapped else 1], depth)
            if isinstance(comparison, ast.NotEq):
                yield NOT, 0, 0.0
            if k > 0:
                yield AND, 0, 0.0


@kernel
def evaluate(code: Table, start: int, end: int, values: Floats, more: Floats, stack: Floats) -> float:
    """Variables are numbered through `values`, and on through `more`."""
    top, k = -1, start
    while k < end:
        op = code[k].op
        if op <= VARIABLE:
            top, number = top + 1, code[k].variable
            if number < len(values):
                stack[top] = values[number] if op == VARIABLE else code[k].constant
            else:
                stack[top] = more[number - len(values)]
        elif op == SKIP_IF_FALSE:
            if not is_true(stack[top]):
                stack[top], k = 0.0, k + code[k].variable
        elif op == NOT:
            stack[top] = not is_true(stack[top])
        else:
            top -= 1
            stack[top] = _apply(op, stack[top], stack[top + 1])
        k += 1
    result: float = stack[0]
    return result


@kernel
def is_true(value: float) -> bool:
    return value > 0.0 or value < 0.0  # 0/0 is false


@kernel
def _apply(op: int, a: float, b: float) -> float:
    if op == AND:
        return 1.0 if is_true(a) and is_true(b) else 0.0
    if op == OR:
        return 1.0 if is_true(a) or is_true(b) else 0.0
    if op == LESS:
        return 1.0 if a < b else 0.0
    if op == AT_MOST:
        return 1.0 if a <= b else 0.0
    if op == EQUAL:
        return 1.0 if a == b else 0.0
    if op == PLUS:
        return a + b
    if op == MINUS:
        return a - b
    if op == TIMES:
        return a * b
    if op == OVER:
        return a / b
    return min(a, b) if op == LEAST else max(a, b)
