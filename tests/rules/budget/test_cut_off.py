from tests.budget_builders import claude, with_settings
from tests.builders import findings, record, tool_call, user, verdict

RULE = "cut-off"


def call_with(arguments):
    call = tool_call("write_file")
    call["tool_calls"][0]["function"]["arguments"] = arguments
    return call


def test_a_reply_at_the_limit_and_its_finished_twin():
    (finding,) = findings(
        RULE, [with_settings(record([user("讲讲")], "第一点是", finish="length"), max_tokens=64)]
    )
    assert finding.message == "the reply stopped at the output limit of 64 tokens"
    assert finding.evidence == ("it ends with “第一点是”",)
    assert not findings(RULE, [record([user("讲讲")], "第一点是价格。")])


def test_a_cut_call_that_a_router_reports_as_finished():
    (finding,) = findings(RULE, [record([user("go")], call_with('{"text": "Dear'), finish="tool_calls")])
    assert finding.tool == "write_file"


def test_whole_and_free_form_arguments_pass():
    for arguments in ('{"text": "Dear"}', "*** Begin Patch", '{"text": oops}'):
        assert not findings(RULE, [record([user("go")], call_with(arguments), finish="tool_calls")])


def test_a_probe_is_meant_to_hit_its_limit():
    assert not findings(RULE, [claude([user("quota")], "I", stop="max_tokens", max_tokens=1)])
    assert findings(RULE, [claude([user("quota")], "I", stop="max_tokens")])


def test_a_full_window_is_not_mended_by_a_higher_limit():
    (finding,) = findings(RULE, [claude([user("go")], "I", stop="model_context_window_exceeded")])
    assert finding.fix.startswith("Shorten the input")


def test_what_it_lacks():
    assert verdict(RULE, [record([user("go")])]).not_run[RULE].reason == "no replies recorded"
    assert (
        verdict(RULE, [record([user("go")], "ok", finish=None)]).not_run[RULE].reason
        == "no stop reasons recorded"
    )


def test_a_reply_that_fills_the_window_is_not_blamed_on_the_output_limit():
    line = record([user("go")], "First,", finish="length")
    line["request"]["model"] = "gpt-4o"
    line["response"]["usage"] = {"prompt_tokens": 127_900, "completion_tokens": 100}
    assert findings(RULE, [line])[0].message == "the reply stopped at the end of the context window"
