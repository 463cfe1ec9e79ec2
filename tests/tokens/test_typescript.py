from ctxdbg.tokens.typescript import declaration


def spelled(**tool):
    return declaration({"name": "find", **tool}).removeprefix(";\n\n")


def test_a_tool_without_properties():
    assert spelled(description=" Finds.\n\n  Fast. ") == "// Finds.\n// Fast.\ntype find = () => any"


def test_an_object_without_comments_is_one_line():
    properties = {"n": {"type": "integer"}, "tags": {"type": "array", "items": {"type": "string"}}}
    parameters = {"properties": properties, "required": ["n"]}
    assert spelled(parameters=parameters) == "type find = (_: { n: number, tags?: string[] }) => any"


def test_comments_defaults_and_enums():
    unit = {"description": "Unit", "enum": ["c", "f"], "default": "c"}
    expected = 'type find = (_: {\n// Unit\nunit?: "c" | "f", // default: c\n}) => any'
    assert spelled(parameters={"properties": {"unit": unit}}) == expected
