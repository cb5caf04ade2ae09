"""Every public name explains itself in `help`, and its examples give what they say."""

import doctest
import inspect
import re
from functools import cached_property

import pytest

import agents
import chase_env

NAMES = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (chase_env, agents)
    for name in package.__all__
    if name not in ("PASS", "SWAP", "TASKS", "raw_env")  # Three constants, and a second name for a class.
}
MADE_BY_US = {
    "Explanation",
    "Scorecard",
    "Score",
    "Comparison",
    "Result",
    "Tournament",
    "TrueValues",
    "TrainedRun",
    "Report",
}
NEED_NO_EXAMPLE = MADE_BY_US | {"View", "ChaseTheAceEnv", "InputError", "TooLargeError"}


def is_ours(kind):
    return kind.__module__.partition(".")[0] in ("chase_env", "agents")


def members(name, kind):
    """A class's public methods and properties, but for those that it inherits from a library."""
    own = {key: value for base in reversed(kind.__mro__) if is_ours(base) for key, value in vars(base).items()}
    for key, value in own.items():
        if key[0] != "_" and (inspect.isroutine(value) or isinstance(value, property | cached_property)):
            yield f"{name}.{key}", getattr(value, "__func__", value)


PUBLIC = NAMES | dict(pair for name, one in NAMES.items() if inspect.isclass(one) for pair in members(name, one))


def section(text, title):
    return "".join(re.findall(rf"^{title}:\n((?:(?:    .*)?\n)+)", text + "\n", re.MULTILINE))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_tells_its_purpose_its_arguments_and_its_result(name):
    thing, short = PUBLIC[name], name.partition(".")[2]
    text = inspect.cleandoc(thing.__doc__ or "")
    assert text.partition("\n")[0].endswith(".")
    if inspect.isfunction(thing) or (
        inspect.isclass(thing) and short not in MADE_BY_US and short not in ("Policy", "RecurrentPolicy", "Player")
    ):
        signature = inspect.Signature() if short.endswith("Error") else inspect.signature(thing)
        arguments = re.findall(r"^    \**(\w+): ", section(text, "Args"), re.MULTILINE)
        assert set(arguments) == set(signature.parameters) - {"self", "cls"}
        if inspect.isfunction(thing):
            assert bool(section(text, "Returns")) == (signature.return_annotation is not None)
    # The site would take what stands before a colon there for a type.
    assert ":" not in (section(text, "Returns") if callable(thing) else text).partition("\n")[0]
    if name in NAMES and short not in NEED_NO_EXAMPLE:
        assert ">>>" in section(text, "Example")


@pytest.mark.parametrize("name", [name for name, one in PUBLIC.items() if inspect.isfunction(one)])
def test_a_class_that_is_returned_is_public(name):
    returned = inspect.signature(PUBLIC[name]).return_annotation
    if (
        inspect.isclass(returned)
        and is_ours(returned)
        and name not in ("agents.Result.point", "agents.Settings.config")
    ):
        assert returned in NAMES.values()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, one in PUBLIC.items() if ">>>" in (one.__doc__ or "")])
def test_an_example_gives_what_it_says(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert not doctest.DocTestRunner().run(example).failed
