"""Tool definitions as OpenAI shows them to its models: TypeScript-like text."""

from typing import Any

from ctxdbg.support.text.json import Json, as_dict, as_list, as_text, dumps, first

_MAX_DEPTH = 30


def declaration(tool: Json) -> str:
    schema = as_dict(tool.get("parameters"))
    argument = f"_: {comment(schema)}{_object(schema, 0)}" if as_dict(schema.get("properties")) else ""
    # Start with the end of the previous declaration, which forms one token with a comment's slashes.
    return f";\n\n{comment(tool)}type {as_text(tool.get('name'))} = ({argument}) => any"


def comment(described: Json) -> str:
    lines = map(str.strip, as_text(described.get("description")).splitlines())
    return "".join(f"// {line}\n" for line in lines if line)


def _object(schema: Json, depth: int) -> str:
    required = set(map(as_text, as_list(schema.get("required"))))
    fields = []
    for name, value in as_dict(schema.get("properties")).items():
        field = as_dict(value)
        default = f" // default: {as_text(field['default'])}" if field.get("default") is not None else ""
        typed = f"{name}{'' if name in required else '?'}: {_type(field, depth + 1)}"
        fields.append((comment(field), typed, default))
    if not any(above or after or "\n" in typed for above, typed, after in fields):
        return "{ " + ", ".join(typed for _, typed, _ in fields) + " }"
    return "{\n" + "".join(f"{above}{typed},{after}\n" for above, typed, after in fields) + "}"


def _type(value: Any, depth: int) -> str:
    schema = as_dict(value)
    if depth > _MAX_DEPTH:
        return dumps(schema)
    if choices := as_list(schema.get("enum")):
        return " | ".join(map(dumps, choices))
    if "const" in schema:
        return dumps(schema["const"])
    if options := as_list(first(schema, "anyOf", "oneOf", "allOf")):
        return " | ".join(_type(option, depth + 1) for option in options)
    if reference := as_text(schema.get("$ref")):
        return reference.rpartition("/")[2]
    names = as_list(schema.get("type")) or [schema.get("type")]
    return " | ".join(_named_type(name, schema, depth) for name in dict.fromkeys(map(as_text, names)))


def _named_type(name: str, schema: Json, depth: int) -> str:
    if name == "array":
        return f"{_type(schema.get('items'), depth + 1)}[]"
    if name in ("object", "") and as_dict(schema.get("properties")):
        return _object(schema, depth)
    return "number" if name == "integer" else name or "any"
