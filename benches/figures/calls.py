"""Generates valid calls of a tool, and calls with one mistake."""

import copy
import math
import re
import string
from collections.abc import Iterator
from random import Random
from typing import Any
from urllib.parse import unquote

from judge import judge
from rstr.xeger import Xeger

CALLS = 40
ATTEMPTS = 400
MUTATIONS = 4
OPTIONAL_CHANCE = 0.7
# From this many levels into a call, only what is required is written, and at twice as many the attempt ends.
FULL_LEVELS = 8
ONE_OF_EACH_TYPE: list[Any] = [None, True, 7, "text", [], {}]


def merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Roughly the schema that asks for both."""
    both = first | second
    both["properties"] = first.get("properties", {}) | second.get("properties", {})
    both["required"] = first.get("required", []) + second.get("required", [])
    return both


class Generator:
    """Guesses at values that a schema accepts. A validator has the last word."""

    def __init__(self, root: Any, dice: Random) -> None:
        self.root, self.dice, self.patterns = root, dice, Xeger(dice, star_plus_limit=8)

    def flat(self, schema: Any) -> dict[str, Any]:
        """The schema with its reference followed, and one branch of each union chosen."""
        rest = dict(schema) if isinstance(schema, dict) else {}
        parts = list(rest.pop("allOf", []))
        parts += [self.dice.choice(rest.pop(union)) for union in ("anyOf", "oneOf") if union in rest]
        if "$ref" in rest:
            target = self.root
            for step in unquote(rest.pop("$ref")).split("/")[1:]:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
            parts.append(target)
        for part in parts:
            rest = merged(rest, self.flat(part))
        return rest

    def value(self, schema: Any, level: int = 0) -> Any:
        if level > 2 * FULL_LEVELS:
            raise RecursionError
        schema = self.flat(schema)
        if "const" in schema:
            return schema["const"]
        if "enum" in schema:
            return self.dice.choice(schema["enum"])
        kind = schema.get("type", "object" if schema.get("properties") else "array" if "items" in schema else "string")
        match self.dice.choice(kind) if isinstance(kind, list) else kind:
            case "object":
                return self.members(schema, level)
            case "array":
                return self.items(schema, level)
            case "string":
                return self.text(schema)
            case "integer" | "number":
                return self.number(schema)
            case "boolean":
                return self.dice.random() < 0.5
        return None

    def wants_optional(self, level: int) -> bool:
        return level < FULL_LEVELS and self.dice.random() < OPTIONAL_CHANCE

    def members(self, schema: dict[str, Any], level: int) -> dict[str, Any]:
        declared, others = schema.get("properties", {}), schema.get("additionalProperties")
        names = [*schema.get("required", []), *(name for name in declared if self.wants_optional(level))]
        if isinstance(others, dict) and self.wants_optional(level):
            names.append(str(self.value(schema.get("propertyNames"))))
        return {name: self.value(declared.get(name, others), level + 1) for name in dict.fromkeys(names)}

    def items(self, schema: dict[str, Any], level: int) -> list[Any]:
        each = schema.get("prefixItems", schema.get("items"))
        if not isinstance(each, list):
            count = schema.get("minItems", 0) + self.wants_optional(level)
            each = [each] * min(count, schema.get("maxItems", count))
        return [self.value(item, level + 1) for item in each]

    def text(self, schema: dict[str, Any]) -> str:
        if "pattern" in schema:
            return self.patterns.xeger(schema["pattern"])
        length = min(max(schema.get("minLength", 0), 6), schema.get("maxLength", math.inf))
        return "".join(self.dice.choices(string.ascii_lowercase, k=length))

    def number(self, schema: dict[str, Any]) -> float:
        low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf) + 1)
        high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf) - 1)
        number: float = min(max(self.dice.randint(0, 100), low), high)
        return number


def valid_calls(schema: Any, dice: Random) -> list[Any]:
    generator, accepts = Generator(schema, dice), judge(schema)
    calls: list[Any] = []
    for _ in range(ATTEMPTS):
        try:
            call = generator.value(schema)
        except (LookupError, RecursionError, re.error):
            continue
        if call not in calls and accepts(call):
            calls.append(call)
        if len(calls) == CALLS:
            break
    return calls


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every member and item at any depth, as its container and its key."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(call: Any, dice: Random) -> Any:
    """The call with one change, at a place that is chosen evenly. The change need not make it invalid."""
    holder = [copy.deepcopy(call)]
    container, key = dice.choice(list(places(holder)))
    old = container[key]
    changes = [dice.choice([other for other in ONE_OF_EACH_TYPE if type(other) is not type(old)])]
    if isinstance(old, str):
        changes.append(dice.choice(["", "not a choice!"]))
    elif type(old) in (int, float):
        changes.append(dice.choice([-(10**9), 10**9, old + 0.5]))
    elif isinstance(old, dict):
        unknown = {**old, "unknown_field": 1}
        # A call is always an object, so its root never gets a wrong type.
        changes = [unknown] if container is holder else [*changes, unknown]
        if old:
            gone = dice.choice(list(old))
            changes.append({name: member for name, member in old.items() if name != gone})
    container[key] = dice.choice(changes)
    return holder[0]


def mistakes(schema: Any, calls: list[Any], dice: Random) -> list[Any]:
    """The mutations of valid calls that the schema rejects."""
    accepts = judge(schema)
    mutations = (mutated(call, dice) for call in calls for _ in range(MUTATIONS))
    return [call for call in mutations if not accepts(call)]
