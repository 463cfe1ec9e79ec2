"""How each provider writes tools, calls, results and schemas into the text that its model reads."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctxdbg.model import Block
from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dumps, spelled_value
from ctxdbg.tokens import typescript


class Spelled(NamedTuple):
    """Texts that are each counted alone, and the tokens of the markup between them."""

    texts: Sequence[str]
    markup: int = 0


@dataclass(frozen=True)
class AsJson:
    """Open models' chat templates: JSON with a space after each comma and colon."""

    def definition(self, tool: Json) -> Spelled:
        return Spelled([_spaced({"type": "function", "function": tool})])

    def call(self, call: Block) -> Spelled:
        return Spelled([call.name, _spaced(spelled_value(call.text))])

    def parallel_calls(self, calls: Sequence[Block]) -> Spelled | None:
        """Return the text that stands for several calls together, where the provider has one."""
        return None

    def result(self, result: Block) -> Spelled:
        return Spelled([result.text])

    def schema(self, response_format: Json) -> Spelled:
        return Spelled([])  # it steers decoding, and is not in the prompt


@dataclass(frozen=True)
class AsTypeScript(AsJson):
    """OpenAI."""

    def definition(self, tool: Json) -> Spelled:
        return Spelled([typescript.declaration(tool)])

    def call(self, call: Block) -> Spelled:
        # The name heads the result too, where the request need not repeat it.
        return Spelled([call.name, call.name, as_text(spelled_value(call.text))])

    def parallel_calls(self, calls: Sequence[Block]) -> Spelled:
        uses = [{"recipient_name": f"functions.{c.name}", "parameters": spelled_value(c.text)} for c in calls]
        return Spelled([dumps({"tool_uses": uses}), *(call.name for call in calls)])

    def schema(self, response_format: Json) -> Spelled:
        heading = f"# Response Formats\n\n## {as_text(response_format.get('name'))}\n\n"
        shown = dumps(_without_constraints(response_format.get("schema")))
        return Spelled([heading + typescript.comment(response_format) + shown])


@dataclass(frozen=True)
class AsXml(AsJson):
    """Anthropic: tools as JSON, and each argument of a call in tags of its own."""

    argument: int

    def definition(self, tool: Json) -> Spelled:
        return Spelled([_spaced({key: tool[key] for key in sorted(tool) if tool[key] != ""})])

    def call(self, call: Block) -> Spelled:
        arguments = spelled_value(call.text)
        if not isinstance(arguments, dict):
            return Spelled([call.name, call.text])
        return Spelled(
            [call.name, *arguments, *map(_spaced, arguments.values())], self.argument * len(arguments)
        )

    def schema(self, response_format: Json) -> Spelled:
        return Spelled([json.dumps(response_format.get("schema"), ensure_ascii=False, indent=2)])


@dataclass(frozen=True)
class AsStrings(AsJson):
    """Gemini: the strings of a structure, with a charge for each part of it on some hosts."""

    property: int = 0
    nested_property: int = 0
    description: int = 0
    listing: int = 0
    item: int = 0
    argument: int = 0
    schema_strings: bool = False
    schema_copies: int = 0

    def definition(self, tool: Json) -> Spelled:
        texts, markup = self._declared(tool.get("parameters"))
        return Spelled([as_text(tool.get("name")), as_text(tool.get("description")), *texts], markup)

    def call(self, call: Block) -> Spelled:
        return self._named_values(call)

    def result(self, result: Block) -> Spelled:
        if not result.text.startswith("{"):  # the client wrapped it in an object
            result = result._replace(text=dumps({"result": result.text}))
        return self._named_values(result)

    def schema(self, response_format: Json) -> Spelled:
        schema = response_format.get("schema")
        return (
            self._declared(schema) if self.schema_strings else Spelled([dumps(schema)] * self.schema_copies)
        )

    def _named_values(self, block: Block) -> Spelled:
        values = spelled_value(block.text)
        if self.argument:  # one text, not a count for every string of a large result
            return Spelled([block.name, block.text], self.argument * len(as_dict(values)))
        return Spelled([block.name, *_strings(values)])

    def _declared(self, root: Any) -> Spelled:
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
        return Spelled(texts, markup)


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
