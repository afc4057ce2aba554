import inspect
import pickle
import re

import pytest

import collodrift
from collodrift.tracking.repetition import RECORDED

PUBLIC_FUNCTIONS = [
    getattr(package, name)
    for package in (collodrift, collodrift.lf)
    for name in package.__all__
    if inspect.isfunction(getattr(package, name))
]
for_each_function = pytest.mark.parametrize(
    "function", PUBLIC_FUNCTIONS, ids=[function.__name__ for function in PUBLIC_FUNCTIONS]
)


@for_each_function
def test_every_parameter_is_explicit_typed_and_documented(function):
    documented_names = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\S.*(?=\n    \S)", inspect.getdoc(function)))))
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty
        assert parameter.name in documented_names


@for_each_function
def test_defaults_equal_the_declarations(function):
    parameters = inspect.signature(function).parameters
    for name, option in getattr(function, "declared_options", {}).items():
        assert parameters[name].kind is inspect.Parameter.KEYWORD_ONLY
        expected = option.default if option.paper_default is None else None
        assert parameters[name].default == (RECORDED if function is collodrift.repeat else expected), name


@for_each_function
def test_a_function_is_pickled_by_reference(function):
    assert pickle.loads(pickle.dumps(function)) is function
