"""Arithmetic on parameter names, read from a config without running it as Python."""

import ast
import re
from collections.abc import Callable, Mapping
from keyword import iskeyword
from typing import Any

import numpy as np

from phasediag.arrays import Array, Floats
from phasediag.errors import InputError
from phasediag.sweep.config.names import canonical

MAX_LENGTH = 400
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}


class Expression:
    """A number, or numbers and names joined by + - * / ** and brackets."""

    def __init__(self, entry: object) -> None:
        text = str(entry).strip().replace("^", "**").replace("−", "-")
        if len(text) > MAX_LENGTH:
            raise InputError(f"an entry has {len(text)} characters. Keep it to {MAX_LENGTH}.")
        for word in filter(iskeyword, re.findall(r"\w+", text)):
            raise InputError(f"'{entry}' has the reserved word '{word}'. Choose another name.")
        self.names: list[str] = []
        try:
            self._steps = self._postfix(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError, OverflowError):
            raise InputError(
                f"'{entry}' is not arithmetic. Use numbers, parameter names, + - * / ** and "
                "brackets, as in 2 * (1 - w) ** 0.5."
            ) from None

    def _postfix(self, node: ast.expr) -> list[Any]:
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return [float(value)]
            case ast.Name(id=name):
                self.names.append(canonical(name))
                return [self.names[-1]]
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return [*self._postfix(operand), _OPERATORS[type(op)]]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return [*self._postfix(left), *self._postfix(right), _OPERATORS[type(op)]]
        raise ValueError(node)

    @np.errstate(all="ignore")  # the law refuses what is not finite, and names the point
    def __call__(self, parameters: Mapping[str, Array]) -> Floats:
        stack: list[Any] = []
        for step in self._steps:
            if isinstance(step, np.ufunc):
                stack[-step.nin :] = [step(*stack[-step.nin :])]
            else:
                stack.append(parameters[step] if isinstance(step, str) else step)
        return np.asarray(stack[0], dtype=float)
