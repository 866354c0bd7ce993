import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fieldcraft as fc
from fieldcraft.brain.decision.conditions import INSTRUCTION, STACK_SIZE, compile_condition, evaluate


def value_of(text, a=0.0, b=0.0):
    code = np.array(compile_condition(text, {"a": 0, "b": 1}, {"k": 7.0}), INSTRUCTION)
    return evaluate(code, 0, len(code), np.array([a]), np.array([b]), np.empty(STACK_SIZE))


def joined(operands, operators):
    return st.tuples(operands, st.sampled_from(operators), operands).map(lambda parts: f"({' '.join(parts)})")


numbers = st.recursive(
    st.sampled_from(["a", "b", "k", "0", "2", "0.5", "-a"]),
    lambda inner: (
        joined(inner, "+-*")
        | st.tuples(st.sampled_from(["min", "max"]), inner, inner).map(lambda p: "{}({}, {})".format(*p))
    ),
    max_leaves=5,
)
truths = st.recursive(
    joined(numbers, ["<", "<=", ">", ">=", "==", "!=", "< b <=", "> a !="]),
    lambda inner: joined(inner, ["and", "or", "and not"]),
    max_leaves=4,
)


@given(numbers | truths, st.integers(-3, 3), st.integers(-3, 3))
def test_conditions_mean_what_they_do_in_python(text, a, b):
    assert value_of(text, float(a), float(b)) == eval(text, {"a": a, "b": b, "k": 7})


def test_division_by_zero_is_infinite_and_harmless():
    assert value_of("1 / a > 1000")
    assert value_of("not a / a")
    assert value_of("k / 2") == 3.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1", "cannot read the condition"),
        ("a && b", "cannot read the condition"),
        ("c > 1", "no variable 'c'"),
        ("__import__('os').getcwd()", "cannot hold"),
        ("a.real", "cannot hold"),
        ("a ** 2", "cannot hold"),
        ("'text'", "cannot hold"),
        ("not " * 100 + "a", "nested"),
        ("(" * 500 + "a" + ")" * 500, "cannot read|nested"),
        ("a or " * 1000 + "a", "longer than"),
        ("(a < " * 30 + "a" + " < a)" * 30, "too complicated"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused(text, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        value_of(text)
