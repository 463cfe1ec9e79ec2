import json

from rich.cells import cell_len
from textual import events

from ctxdbg.model import Partition
from ctxdbg.output.terminal.palette import PARTITION_COLOURS
from tests.builders import assistant, conversation, record, small_talk, system, tool_use, user
from tests.output.tui.driving import asynchronous, replaying, shopping, until


@asynchronous
async def test_keys_step_through_the_turns_and_stop_at_the_ends():
    async with replaying(shopping()) as ui:
        seen = [ui.turn]
        for key in ("left", "right", "right", "left", "end", "right", "home", "shift+right"):
            await ui.press(key)
            seen.append(ui.turn)
        assert seen == [1, 1, 2, 3, 2, 5, 5, 1, 5]
        assert "turn 5/5" in ui.text
        assert "compacted" in ui.text


@asynchronous
async def test_g_goes_by_the_logs_own_numbers_and_names_the_range_for_a_wrong_one():
    records = [line | {"turn": 10 * number} for number, line in enumerate(shopping(), 1)]
    async with replaying(records) as ui:
        await ui.enter("g", "30")
        assert ui.turn == 30
        await ui.enter("g", "7")
        assert ui.turn == 30
        assert "there is no turn 7: thread main has turns 10–50" in ui.notifications
        await ui.press("g", "q", "d", "escape", "right")
        assert (ui.turn, ui.state.view) == (40, "turn")


@asynchronous
async def test_keys_typed_ahead_reach_the_prompt():
    async with replaying(shopping()) as ui:
        for key, character in (("g", "g"), ("4", "4"), ("enter", None)):
            ui.app.post_message(events.Key(key, character))
        await until(lambda: ui.turn == 4)
        assert ui.state.tab == "block"


@asynchronous
async def test_space_plays_to_the_end_and_pauses(monkeypatch):
    async with replaying(shopping()) as ui:
        await ui.press("space")
        await until(lambda: not ui.state.playing)
        assert ui.turn == 5
    monkeypatch.setattr("ctxdbg.output.tui.screen.PLAY_SECONDS", 600)
    async with replaying(shopping(), turn="last") as ui:
        await ui.press("space")
        assert (ui.turn, "playing" in ui.text) == (1, True)
        await ui.press("space")
        assert "playing" not in ui.text


@asynchronous
async def test_the_list_marks_what_is_new_and_gone_and_the_block_is_laid_out():
    async with replaying(shopping(), turn="3") as ui:
        assert "+ search_inventory laptop" in ui.selected
        assert '    "in_stock": true' in ui.text
        await ui.press("c")
        assert ui.app.clipboard == '[{"model":"Aster","in_stock":true}]'
        await ui.press("v")
        assert '"in_stock": true' not in ui.text
        await ui.press("end")
        assert "− tell me about the warranty" in ui.text
        assert "+ Summary: The user" in ui.text


@asynchronous
async def test_an_edited_block_shows_its_edit():
    records = [
        record([system(f"You sell laptops. Today is {day}."), user("hi")]) for day in ("Monday", "Friday")
    ]
    async with replaying(records, turn="2") as ui:
        assert "~ You sell laptops" in ui.selected
        assert "[-Monday-]{+Friday+}" in ui.text


@asynchronous
async def test_a_picked_block_stays_selected_until_it_is_gone():
    async with replaying(shopping(), turn="2") as ui:
        await ui.click("My budget")
        await ui.press("right", "right")
        assert "My budget" in ui.selected
        await ui.press("right")
        assert "− My budget" in ui.selected


@asynchronous
async def test_a_long_history_is_folded_and_enter_unfolds_it():
    async with replaying(conversation(small_talk(40)), turn="last") as ui:
        assert "unchanged" in ui.text
        assert "+ Here is item" in ui.text
        await ui.press("less_than_sign", "enter")
        assert "tell me about item apples and apples" in ui.lines[16]


@asynchronous
async def test_o_lists_the_blocks_in_the_order_sent():
    async with replaying(shopping(), turn="4") as ui:
        await ui.press("o")
        places = [
            ui.text.index(words) for words in ("My budget", "What will you", "show me some", "The Aster")
        ]
        assert places == sorted(places)


@asynchronous
async def test_tabs_show_the_reply_and_the_raw_record_without_credentials():
    records = [{"headers": {"Authorization": "Bearer sk-hush"}, **line} for line in shopping()]
    async with replaying(records, turn="5") as ui:
        await ui.press("2")
        assert "Take the Zephyr." in ui.text
        await ui.press("4", "c")
        assert "trace.jsonl:5" in ui.text
        assert '"Authorization": "[hidden]"' in ui.text
        assert json.loads(ui.app.clipboard) == records[4] | {"headers": {"Authorization": "[hidden]"}}


@asynchronous
async def test_a_failed_call_shows_its_error():
    async with replaying([record([user("hi")], error={"message": "overloaded, try later"})]) as ui:
        await ui.press("2")
        assert "overloaded, try later" in ui.text


@asynchronous
async def test_d_compares_with_the_turn_before_or_the_marked_one():
    async with replaying(shopping()) as ui:
        await ui.press("d")
        assert "has no previous turn" in ui.text
        await ui.press("end")
        assert "turn 4 → 5" in ui.text
        assert "--full" not in ui.text
        await ui.press("m", "home", "right")
        assert "Diff with the marked turn 5" in ui.text
        assert "turn 2 → 5" in ui.text
        await ui.press("escape")
        assert "Context" in ui.text


@asynchronous
async def test_choosing_a_fact_jumps_to_where_it_was_lost():
    async with replaying(shopping()) as ui:
        await ui.press("f")
        assert "5000" in ui.selected
        assert "lost at 5" in ui.selected
        await ui.press("enter")
        assert ui.turn == 5
        assert "− My budget is 5000" in ui.selected


@asynchronous
async def test_n_visits_the_findings_of_all_sessions_and_selects_the_evidence():
    other = [line | {"session_id": "s2"} for line in shopping("My budget is 700 at most.")]
    async with replaying(shopping() + other) as ui:
        for key, session, budget in (
            ("n", "s1", "5000"),
            ("n", "s2", "700"),
            ("n", "s1", "5000"),
            ("N", "s2", "700"),
        ):
            await ui.press(key)
            assert (ui.state.turn.session.id, ui.turn) == (session, 5)
            assert f"− My budget is {budget}" in ui.selected
            assert "✗ lost-fact" in ui.text


@asynchronous
async def test_n_says_so_when_there_is_no_finding():
    async with replaying(conversation(small_talk(2))) as ui:
        await ui.press("n")
        assert "has no findings" in ui.notifications


@asynchronous
async def test_search_marks_the_turns_that_hold_the_text():
    async with replaying(shopping()) as ui:
        await ui.enter("slash", "IN_STOCK")
        assert "is in 2 turns: 3–4" in ui.text
        assert (ui.turn, "● search_inventory" in ui.selected) == (3, True)
        axis = next(line for line in ui.lines if line.lstrip().startswith("0 "))
        assert axis.count("━━━━━━") == 2
        await ui.press("right_square_bracket", "right_square_bracket")
        assert ui.turn == 3
        await ui.enter("slash", "zephyr")
        assert (ui.turn, "Take the Zephyr." in ui.text) == (5, True)
        await ui.enter("slash", "unicorn/g")
        assert "“unicorn/g” was not found" in ui.text
        await ui.press("escape", "escape")
        assert "unicorn" not in ui.text


@asynchronous
async def test_s_lists_sub_agents_under_their_parent():
    records = [
        record([system("You plan."), user("plan")], "ok", agent="planner"),
        record([system("You write."), user("write")], "ok", agent="writer"),
        record([system("You dig."), user("dig deep")], "ok", agent="digger", parent_agent="planner"),
    ]
    async with replaying(records) as ui:
        await ui.press("s")
        assert [line[2:16].rstrip() for line in ui.lines[3:7]] == [
            "s1",
            "├─ planner",
            "│  └─ digger",
            "└─ writer",
        ]
        await ui.press("down", "enter")
        assert "s1 › digger" in ui.text
        assert "dig deep" in ui.selected


@asynchronous
async def test_the_mouse_picks_turns_tabs_and_keys():
    async with replaying(shopping()) as ui:
        await ui.click("◆")
        assert ui.turn == 5
        await ui.click("Reply")
        assert "Take the Zephyr." in ui.text
        await ui.click("f facts")
        await ui.click("lost at 5")
        assert "− My budget" in ui.selected


@asynchronous
async def test_help_lists_the_keys_and_q_quits():
    async with replaying(shopping()) as ui:
        await ui.press("question_mark")
        assert "Play or pause" in ui.text
        await ui.pilot.press("q")
        assert ui.app.return_code == 0


@asynchronous
async def test_trace_text_is_never_markup_or_terminal_codes():
    nasty = "[/b][red]x\x1b[2J"
    messages = [user(f"My budget is 5000 {nasty}"), *tool_use(nasty, {}, nasty), assistant(nasty)]
    records = conversation(messages, session=nasty, model=nasty, agent=nasty)
    async with replaying(records, size=(200, 50), turn="2") as ui:
        for key in ("1", "2", "4", "d", "f", "s"):
            await ui.press(key)
            assert "[/b][red]x\\x1b[2J" in ui.text
            assert "\x1b" not in ui.text
        await ui.enter("g", "9")
        assert "[/b][red]x\\x1b[2J" in ui.notifications


@asynchronous
async def test_chinese_rows_keep_the_frames_aligned():
    async with replaying(
        shopping("我的预算是5000元，" * 30, "对话摘要：用户在比较笔记本。"), size=(81, 24)
    ) as ui:
        assert "我的预算" in ui.selected
        assert {cell_len(line) for line in ui.lines} == {81}


@asynchronous
async def test_both_themes_use_the_command_lines_colours():
    async with replaying(shopping(), turn="3") as ui:
        for dark in (True, False):
            assert (ui.app.screen.get_style_at(2, 15).bgcolor.triplet.red < 128) is dark
            assert PARTITION_COLOURS[Partition.TOOL_RESULTS] in ui.app.export_screenshot()
            await ui.press("t")


@asynchronous
async def test_a_large_result_can_be_read_to_its_end():
    result = "a line of the log\n" * 30_000 + "the very end"
    async with replaying(conversation([user("go"), *tool_use("logs", {}, result)]), turn="2") as ui:
        await ui.press("enter", "greater_than_sign")
        assert "the very end" in ui.text


@asynchronous
async def test_every_view_survives_a_tiny_terminal_and_growing_again():
    async with replaying(shopping(), size=(12, 6), turn="5") as ui:
        for key in ("d", "f", "s", "question_mark", "n", "4", "1"):
            await ui.pilot.press(key)
        await ui.pilot.resize_terminal(200, 50)
        await ui.settle()
        assert "− My budget" in ui.selected
        assert "Take the Zephyr." in ui.text
