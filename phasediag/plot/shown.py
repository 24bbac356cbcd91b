"""What `--show` names: an output, or a condition on one."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.sweep.config.names import known_name, respelled
from phasediag.sweep.layout import BOOLEAN
from phasediag.sweep.presentation import Look, Presentation
from phasediag.sweep.study import Output

_TESTS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_TESTS |= {"≥": operator.ge, "≤": operator.le, "==": operator.eq, "=": operator.eq}
_CONDITION = re.compile(f"(.+?)({'|'.join(_TESTS)})(.*)")


@dataclass(frozen=True)
class Shown:
    name: str
    """Heads its column in a table."""
    output: str
    label: str
    look: Look
    flags: tuple[str, ...] = ()
    """The names of its values, if it is not a number."""
    test: Callable[[Array], Array] | None = None
    """The condition that each trial meets or not."""
    sampled: bool = True
    """Whether it varies from trial to trial, and so has an error."""

    @property
    def is_fraction(self) -> bool:
        return self.test is not None and not self.flags


def output_named(text: str, outputs: dict[str, Output]) -> str:
    """The output that a text is about. It may be none of these."""
    condition = None if respelled(text, outputs) in outputs else _CONDITION.fullmatch(text)
    return respelled(condition[1].strip() if condition else text, outputs)


def parse_shown(
    text: str, outputs: dict[str, Output], presentation: Presentation, trials: bool
) -> Shown:
    """Over trials, a condition or a boolean is the fraction of them in which it holds."""
    output = outputs[known_name("output", output_named(text, outputs), outputs)]
    if respelled(text, outputs) != output.name and (condition := _CONDITION.fullmatch(text)):
        sign, value = condition[2], condition[3].strip()
        name, label = f"{output.name}{sign}{value}", f"{output.name} {sign} {value}"
        compare, bound = _TESTS[sign], _bound(output, sign, value)
    elif trials and output.flags and set(output.flags) <= set(BOOLEAN):
        name, label, compare = output.name, output.long_name, operator.eq
        bound = (*output.flags, "true").index("true")
    else:
        look = presentation.look(output.name)
        return Shown(output.name, output.name, output.long_name, look, output.flags)

    def test(values: Array) -> Array:
        return compare(values, bound)

    if not trials:
        return Shown(name, output.name, label, Look(), BOOLEAN, test)
    look = Look(label, "fraction of trials")
    return Shown(name, output.name, f"fraction of trials: {label}", look, (), test)


def _bound(output: Output, sign: str, value: str) -> float:
    """The number, or the flag's index, that a condition compares with."""
    if not output.flags:
        try:
            return float(value)
        except ValueError:
            example = f"--show '{output.name}>0.5'"
            raise InputError(f"'{value}' is not a number. Write it as in {example}.") from None
    if _TESTS[sign] is not operator.eq:
        example = f"--show '{output.name}={output.flags[0]}'"
        raise InputError(f"the values of {output.name} are words. Pick one, as in {example}.")
    return output.flags.index(known_name(output.name, value, output.flags))
