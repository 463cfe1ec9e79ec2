from tests.ingest.formats.span_files import LOOP, read, seen, texts


def row(second, conversation="s1", **fields):
    blank = {"prompt": "", "system": None, "response": "", "model": "gpt-4o", "input_tokens": 9}
    return blank | {"conversation_id": conversation, "datetime_utc": f"2025-01-01T00:00:0{second}"} | fields


def test_each_conversation_is_rebuilt_from_its_rows():
    calling = [{"tool_call_id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}]
    rows = [
        row(3, tool_results=[{"tool_call_id": "c1", "output": "3 degrees"}], response="Cold."),
        row(2, "s2", prompt="Sum up", prompt_fragments=[{"content": "A file"}]),
        row(1, system="Be brief.", prompt="Weather?", tool_calls=calling),
    ]
    first, other, second = read(rows).calls
    assert (seen(first), seen(second), texts(other)) == (LOOP[:2], LOOP, ["A file\nSum up"])
    assert (second.labels.session, second.reply.usage.input, second.request.rebuilt) == ("s1", 9, True)


def test_the_cache_counts_of_each_plug_in():
    claude = row(
        1, prompt="a", token_details={"cache_read_input_tokens": 2, "cache_creation_input_tokens": 3}
    )
    gpt = row(2, prompt="b", token_details={"prompt_tokens_details": {"cached_tokens": 4}})
    usages = [call.reply.usage for call in read([claude, gpt]).calls]
    assert [(usage.input, usage.cache_read) for usage in usages] == [(14, 2), (9, 4)]
