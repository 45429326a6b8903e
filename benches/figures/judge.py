"""Python's jsonschema, as a judge that shares no code with schemacap."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

# What a judge raises at a reference to another document, or at a pattern that Python cannot read.
CANNOT_JUDGE = (Unresolvable, re.error)


def matching(validator: Any, branches: list[Any], instance: Any) -> Iterator[bool]:
    return (next(validator.descend(instance, branch), None) is None for branch in branches)


def any_of(validator: Any, branches: list[Any], instance: Any, _schema: Any) -> Iterator[ValidationError]:
    if not any(matching(validator, branches, instance)):
        yield ValidationError("no branch matches")


def one_of(validator: Any, branches: list[Any], instance: Any, _schema: Any) -> Iterator[ValidationError]:
    if sum(matching(validator, branches, instance)) != 1:
        yield ValidationError("not exactly one branch matches")


@functools.cache
def with_quick_unions(dialect: Any) -> Any:
    """jsonschema collects every error of every branch, which takes exponential time in a recursive union."""
    return extend(dialect, {"anyOf": any_of, "oneOf": one_of})  # type: ignore[no-untyped-call]


def judge(schema: Any) -> Callable[[Any], bool]:
    """Says whether the schema accepts a value. The empty registry keeps a reference from being downloaded."""
    validator = with_quick_unions(validator_for(schema, default=Draft202012Validator))(schema, registry=Registry())
    return lambda value: bool(validator.is_valid(value))
