"""docs/api.md names everything that is public."""

import inspect
import re
from pathlib import Path

import pytest

import chaintag

PAGE = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")


def quoted_under(heading):
    [section] = [part for part in PAGE.split("\n## ") if heading in part.partition("\n")[0].split()]
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", section))))


def parameters(function):
    own = inspect.signature(function).parameters.values()
    return {p.name for p in own if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)} - {"self"}


@pytest.mark.parametrize("name", chaintag.__all__)
def test_each_name_is_there_with_its_members_and_keywords(name):
    value = getattr(chaintag, name)
    if inspect.isfunction(value):
        assert {name, *parameters(value)} - quoted_under("Functions") == set()
    elif issubclass(value, BaseException):
        assert name in quoted_under(name)
    else:
        members = {*dir(value), *getattr(value, "__dataclass_fields__", ())}
        public = {member for member in members if not member.startswith("_")}
        methods = filter(inspect.isroutine, (getattr(value, member, None) for member in public))
        assert public.union(*map(parameters, methods)) - quoted_under(name) == set()


def test_the_estimators_are_there():
    base = pytest.importorskip("sklearn.base").BaseEstimator
    from chaintag import sklearn

    public = {*sklearn.__all__}
    for module in (sklearn.metrics, sklearn.scorers, sklearn.utils):
        public |= set(module.__all__)
    for kind in (sklearn.CRF, sklearn.StructuredSVM):
        own = set(dir(kind)) - set(dir(base)) - set(kind().get_params())
        public |= {name for name in own if not name.startswith(("_", "set_"))}
    assert public - quoted_under("chaintag.sklearn") == set()
