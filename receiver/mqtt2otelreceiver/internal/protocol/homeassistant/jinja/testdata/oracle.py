"""Renders templates with Jinja2, for the tests to compare with.

Each line of input is {"template", "payload"}, and each line of output is the text, or null for an error.
The filters that Home Assistant adds or replaces are written here from its manual.
"""

import json
import math
import sys

import jinja2
import jinja2.sandbox

MISSING = object()


def or_default(convert, default):
    try:
        return convert()
    except (ValueError, TypeError):
        if default is MISSING:
            raise
        return default


def to_float(value, default=MISSING):
    return or_default(lambda: float(value), default)


def to_int(value, default=MISSING, base=10):
    result = jinja2.filters.do_int(value, default, base)
    if result is MISSING:
        raise ValueError(value)
    return result


def rounded(value, precision=0, method="common", default=MISSING):
    def convert():
        number, scale = float(value), float(10**precision)
        ways = {
            "ceil": lambda: math.ceil(number * scale) / scale,
            "floor": lambda: math.floor(number * scale) / scale,
            "half": lambda: round(number * 2) / 2,
        }
        result = ways.get(method, lambda: round(number, precision))()
        return result if precision else int(result)

    return or_default(convert, default)


def is_defined(value):
    return value() if isinstance(value, jinja2.Undefined) else value


def iif(value, if_true=True, if_false=False):
    return if_true if value else if_false


class Sandbox(jinja2.sandbox.ImmutableSandboxedEnvironment):
    """Refuses to repeat a text or a list, which the evaluator does on purpose."""

    intercepted_binops = frozenset(["*"])

    def call_binop(self, context, operator, left, right):
        if isinstance(left, (str, list)) or isinstance(right, (str, list)):
            raise TypeError(operator)
        return left * right


environment = Sandbox(optimized=False)
environment.globals.update(float=to_float, int=to_int, iif=iif)
environment.filters.update(
    float=to_float,
    int=to_int,
    round=rounded,
    iif=iif,
    is_defined=is_defined,
    multiply=lambda value, amount, default=MISSING: or_default(lambda: float(value) * amount, default),
    bitwise_and=lambda first, second: first & second,
)

for line in sys.stdin:
    case = json.loads(line)
    variables = {"value": case["payload"]}
    try:
        variables["value_json"] = json.loads(case["payload"])
    except ValueError:
        pass
    try:
        print(json.dumps(environment.from_string(case["template"]).render(variables).strip()))
    except Exception:
        print("null")
