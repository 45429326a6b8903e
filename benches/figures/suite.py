"""Whether the valid instances of the JSON Schema Test Suite stay valid after a rewrite."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judge import CANNOT_JUDGE, judge
from programs import Failure, print_table, read_json, rewrite

DIALECTS = {
    "draft7": "http://json-schema.org/draft-07/schema#",
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
}
DEPTHS = [2, 3, 4, 5, 6]
CUTS = ["portable", "keep", "any", "types"]


@dataclass(frozen=True)
class Group:
    name: str
    schema: Any
    valid: list[Any]


def accepts(schema: Any, instance: Any) -> bool:
    try:
        return judge(schema)(instance)
    except CANNOT_JUDGE:
        return False


def read(folder: Path) -> list[Group]:
    tests = folder / "tests" if (folder / "tests").is_dir() else folder
    groups = []
    for draft, dialect in DIALECTS.items():
        if not (files := sorted((tests / draft).glob("*.json"))):
            raise Failure(f"{folder} is not the JSON Schema Test Suite: it has no tests/{draft}/*.json")
        for path in files:
            try:
                for group in read_json(path):
                    # A tool's schema is an object, so `true` and `false` are passed over.
                    if isinstance(group["schema"], dict):
                        name, schema = f"{draft}/{path.name}, {group['description']}", group["schema"]
                        valid = [test["data"] for test in group["tests"] if test["valid"]]
                        groups.append(Group(name, {"$schema": dialect} | schema, valid))
            except (KeyError, TypeError) as error:
                raise Failure(f"{path} is not a list of schemas with their tests") from error
    if not groups:
        raise Failure(f"{folder} has no schemas")
    return groups


def report(groups: list[Group]) -> list[str]:
    """Prints the figures, and gives the valid instances that a rewrite rejects."""
    usable = [Group(g.name, g.schema, [value for value in g.valid if accepts(g.schema, value)]) for g in groups]
    left_out = sum(len(group.valid) for group in groups) - sum(len(group.valid) for group in usable)
    usable = [group for group in usable if group.valid]
    rows, narrowed = [], []
    for depth in DEPTHS:
        changed, tried, lost = 0, 0, []
        for cut in CUTS:
            flags = [f"--max-depth={depth}", f"--cut={cut}"]
            for group, schema in zip(usable, rewrite([group.schema for group in usable], *flags)[0], strict=True):
                if schema != group.schema:
                    changed, tried = changed + 1, tried + len(group.valid)
                    rejected = [value for value in group.valid if not accepts(schema, value)]
                    lost += [f"{group.name} ({' '.join(flags)}) rejects {json.dumps(value)}" for value in rejected]
        rows.append((depth, changed, tried, tried - len(lost)))
        narrowed += lost
    print("## JSON Schema Test Suite\n")
    print_table(["Depth", "Rewrites", "Valid instances tried", "Still valid"], rows)
    print(f"Each of {len(usable):,} schemas met {len(CUTS)} cuts at each depth, and only those that changed count.")
    print(f"{left_out:,} valid instances are left out, since Python does not accept them under the original.\n")
    return narrowed
