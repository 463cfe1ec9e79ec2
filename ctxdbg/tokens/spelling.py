"""How each provider renders tools, calls, results and schemas into the prompt that its model reads."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctxdbg.model import Block
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dumps, json_or_text
from ctxdbg.tokens import typescript


class Rendered(NamedTuple):
    """Texts that are counted separately, and the tokens of the markup between them."""

    texts: Sequence[str]
    markup: int = 0


@dataclass(frozen=True)
class AsJson:
    """Open models' chat templates: JSON with a space after each comma and colon."""

    def definition(self, tool: Json) -> Rendered:
        return Rendered([_spaced({"type": "function", "function": tool})])

    def call(self, call: Block) -> Rendered:
        return Rendered([call.name, _spaced(json_or_text(call.text))])

    def parallel_calls(self, calls: Sequence[Block]) -> Rendered | None:
        """Render several calls together, or return None if the provider has no special form for that."""
        return None

    def result(self, result: Block) -> Rendered:
        return Rendered([result.text])

    def schema(self, response_format: Json) -> Rendered:
        return Rendered([])  # The schema controls decoding, and is not in the prompt.


@dataclass(frozen=True)
class AsTypeScript(AsJson):
    """OpenAI."""

    def definition(self, tool: Json) -> Rendered:
        return Rendered([typescript.declaration(tool)])

    def call(self, call: Block) -> Rendered:
        # The name counts twice, because the prompt also puts it before the result.
        return Rendered([call.name, call.name, as_text(json_or_text(call.text))])

    def parallel_calls(self, calls: Sequence[Block]) -> Rendered:
        uses = [{"recipient_name": f"functions.{c.name}", "parameters": json_or_text(c.text)} for c in calls]
        return Rendered([dumps({"tool_uses": uses}), *(call.name for call in calls)])

    def schema(self, response_format: Json) -> Rendered:
        heading = f"# Response Formats\n\n## {as_text(response_format.get('name'))}\n\n"
        shown = dumps(_without_constraints(response_format.get("schema")))
        return Rendered([heading + typescript.comment(response_format) + shown])


@dataclass(frozen=True)
class AsXml(AsJson):
    """Anthropic: tools as JSON, and each argument of a call in separate tags."""

    argument: int

    def definition(self, tool: Json) -> Rendered:
        return Rendered([_spaced({key: tool[key] for key in sorted(tool) if tool[key] != ""})])

    def call(self, call: Block) -> Rendered:
        arguments = json_or_text(call.text)
        if not isinstance(arguments, dict):
            return Rendered([call.name, call.text])
        return Rendered(
            [call.name, *arguments, *map(_spaced, arguments.values())], self.argument * len(arguments)
        )

    def schema(self, response_format: Json) -> Rendered:
        return Rendered([json.dumps(response_format.get("schema"), ensure_ascii=False, indent=2)])


@dataclass(frozen=True)
class AsStrings(AsJson):
    """Gemini: only the strings of a structure count. Some hosts add tokens for each of its parts."""

    property: int = 0
    nested_property: int = 0
    description: int = 0
    listing: int = 0
    item: int = 0
    argument: int = 0
    schema_strings: bool = False
    schema_copies: int = 0

    def definition(self, tool: Json) -> Rendered:
        texts, markup = self._declared(tool.get("parameters"))
        return Rendered([as_text(tool.get("name")), as_text(tool.get("description")), *texts], markup)

    def call(self, call: Block) -> Rendered:
        return self._named_values(call)

    def result(self, result: Block) -> Rendered:
        if not result.text.startswith("{"):  # The client must have wrapped it in an object.
            result = result._replace(text=dumps({"result": result.text}))
        return self._named_values(result)

    def schema(self, response_format: Json) -> Rendered:
        schema = response_format.get("schema")
        return (
            self._declared(schema) if self.schema_strings else Rendered([dumps(schema)] * self.schema_copies)
        )

    def _named_values(self, block: Block) -> Rendered:
        values = json_or_text(block.text)
        if self.argument:  # Count one text, because a large result has too many strings.
            return Rendered([block.name, block.text], self.argument * len(as_dict(values)))
        return Rendered([block.name, *_strings(values)])

    def _declared(self, root: Any) -> Rendered:
        texts: list[str] = []
        markup = 0
        for schema in _schemas(root):
            properties = as_dict(schema.get("properties"))
            listings = [items for key in ("required", "enum") if (items := as_list(schema.get(key)))]
            listed = [as_text(item) for items in listings for item in items]
            labels = [as_text(schema.get(key)) for key in ("description", "format")]
            texts += [*properties, *listed, *labels, as_text(schema.get("type")).lower()]
            markup += len(properties) * (self.property if schema is root else self.nested_property)
            markup += len(listings) * self.listing + len(listed) * self.item
            markup += self.description if schema.get("description") else 0
        return Rendered(texts, markup)


def _spaced(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _without_constraints(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_constraints, value))
    if not isinstance(value, dict):
        return value
    unseen = ("required", "additionalProperties")
    return {key: _without_constraints(inner) for key, inner in value.items() if key not in unseen}


def _schemas(root: Any) -> Iterator[Json]:
    """Yield a schema and all those inside it."""
    waiting = [root]
    while waiting:
        if schema := as_dict(waiting.pop()):
            yield schema
            waiting.append(schema.get("items"))
            for key in ("properties", "$defs", "definitions"):
                waiting += as_dict(schema.get(key)).values()
            for key in ("anyOf", "any_of", "oneOf", "allOf", "prefixItems"):
                waiting += as_list(schema.get(key))


def _strings(root: Any) -> Iterator[str]:
    """Yield the keys and string values of a structure."""
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
        else:
            waiting += as_list(value)
