"""An earlier version of a kind, stated as the ways in which it differs from the version that is stored.

Its schema and both directions of its conversion follow from that one statement. A path is spelt
`spec.podSets[].topologyRequest`, in the stored version's names; the items of a list on the way must have a `name`.
Where nothing needs converting, `{}` steps into the values of a map.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from roadstead.api.constraints import Rule
from roadstead.api.model import Json, Model
from roadstead.api.schema import RULES, constrained, schema_of

Translation = Callable[[Json], Json]


def nothing(_: Json) -> Json:
    return {}


def everything(fields: Json) -> Json:
    return fields


@dataclass(frozen=True)
class Recast:
    """Fields of the object at a path that say one thing in two ways, or that only one version has.

    A translation is given those of the fields that are present. It must not fail on any, nor change its argument.
    """

    at: str
    earlier: type[Model] = Model
    """Its fields are those that only the earlier version has."""
    stored: tuple[str, ...] = ()
    """The fields that only the stored version has."""
    shared: tuple[str, ...] = ()
    upgrade: Translation = nothing
    downgrade: Translation = nothing
    worth_keeping: Translation = everything
    """What a client of the earlier version should read back, of the fields that it wrote."""

    @property
    def earlier_fields(self) -> tuple[str, ...]:
        return (*self.earlier.__struct_encode_fields__, *self.shared)

    @property
    def stored_fields(self) -> tuple[str, ...]:
        return (*self.stored, *self.shared)


@dataclass(frozen=True)
class Dialect:
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The earlier name of the field at each path."""
    recast: tuple[Recast, ...] = ()
    keywords: Mapping[str, Json] = field(default_factory=dict)
    """Changes to the schema at each path. None removes a keyword."""
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """In place of the rules that name a field which the earlier version lacks."""

    @property
    def needs_conversion(self) -> bool:
        """Otherwise the API server can convert by itself, by changing `apiVersion` and dropping unknown fields."""
        return bool(self.renamed) or any(
            each.stored_fields or each.worth_keeping is not nothing for each in self.recast
        )

    def schema(self, model: type[Model]) -> Json:
        root = schema_of(model)
        for recast in self.recast:
            *ancestors, holder = _schemas_down_to(root, recast.at)
            added = schema_of(recast.earlier) if recast.earlier is not Model else {"properties": {}}
            required = [name for name in holder.get("required", ()) if name not in recast.stored]
            _change(holder, {"required": [*required, *added.get("required", ())] or None})
            _change(holder["properties"], dict.fromkeys(recast.stored) | added["properties"])
            for schema in (*ancestors, holder):
                kept = [rule for rule in schema.get(RULES, ()) if not any(n in rule["rule"] for n in recast.stored)]
                _change(schema, {RULES: kept or None})
        for path, changes in self.keywords.items():
            _change(schema_at(root, path), changes)
        for path, rule in self.rules.items():
            constrained(schema_at(root, path), [rule])
        for path, earlier in self.renamed.items():
            at, _, stored = path.rpartition(".")
            holder = schema_at(root, at)
            holder["properties"][earlier] = holder["properties"].pop(stored)
            for each in holder.get(RULES, ()):
                each.update({key: text.replace(stored, earlier) for key, text in each.items()})
        return root


def without(keyword: str, *paths: str) -> dict[str, Json]:
    """For `Dialect.keywords`."""
    return {path: {keyword: None} for path in paths}


def schema_at(root: Json, path: str) -> Json:
    *_, last = _schemas_down_to(root, path)
    return last


def _schemas_down_to(schema: Json, path: str) -> Iterator[Json]:
    yield schema
    for step in filter(None, path.split(".")):
        yield (schema := schema["properties"][step.rstrip("[]{}")])
        if below := {"[]": "items", "{}": "additionalProperties"}.get(step[-2:]):
            yield (schema := schema[below])


def _change(target: Json, changes: Json) -> None:
    for key, value in changes.items():
        if value is None:
            target.pop(key, None)
        else:
            target[key] = value
