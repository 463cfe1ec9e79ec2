import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from ctxdbg.capture.recorder import record, session
from tests.capture.recorder.provider import question, recorded


def labels(*keys):
    return {call["request"]["messages"][0]["content"]: tuple(map(call.get, keys)) for call in recorded()}


def test_inner_blocks_add_to_outer_ones(ask):
    with record("trace.jsonl"):
        with session("s1", user=7, agent="planner"):
            with session(agent="coder"):
                ask("inner")
                with session("s2", agent="judge"):
                    ask("other session")
            ask("outer")
        ask("outside")
    assert labels("session_id", "user_id", "agent", "parent_agent") == {
        "inner": ("s1", "7", "coder", "planner"),
        "other session": ("s2", "7", "judge", None),
        "outer": ("s1", "7", "planner", None),
        "outside": (None, None, None, None),
    }


def test_concurrent_tasks_keep_their_own_labels(http, provider):
    async def user(client, name, together):
        with session(name):
            await together.wait()
            await client.post(provider.chat_url, json=question(text=name))

    async def main():
        together = asyncio.Barrier(3)
        async with http.AsyncClient() as client:
            await asyncio.gather(*(user(client, name, together) for name in "abc"))

    with record("trace.jsonl"):
        asyncio.run(main())
    assert labels("session_id") == {name: (name,) for name in "abc"}


def test_concurrent_threads_keep_their_own_labels(ask):
    together = threading.Barrier(3)

    def user(name):
        with session(name):
            together.wait()
            ask(name)

    with record("trace.jsonl"), ThreadPoolExecutor(3) as pool:
        list(pool.map(user, "abc"))
    assert labels("session_id") == {name: (name,) for name in "abc"}


def test_a_thread_takes_the_labels_of_the_block_that_starts_it(ask):
    with record("trace.jsonl"), session("s1"):
        thread = threading.Thread(target=ask)
        thread.start()
        thread.join()
    assert labels("session_id") == {"Hi": ("s1",)}


def test_a_pools_worker_takes_the_labels_of_each_job(ask):
    with record("trace.jsonl"), ThreadPoolExecutor(1) as pool:
        for name in "ab":
            with session(name):
                pool.submit(ask, text=name).result()
        pool.submit(ask, "none").result()
    assert labels("session_id") == {"a": ("a",), "b": ("b",), "none": (None,)}


def test_a_stream_keeps_the_labels_of_its_start(http, provider):
    with record("trace.jsonl"), http.Client() as client:
        with session("asks"):
            request = client.build_request("POST", provider.chat_url, json=question(stream=True))
            response = client.send(request, stream=True)
        with session("reads"):
            response.read()
    assert labels("session_id") == {"Hi": ("asks",)}


def test_a_block_that_ends_in_another_session_leaves_it_alone(ask):
    def steps():
        with session("a"):
            yield

    with record("trace.jsonl"):
        unfinished = steps()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(next, unfinished).result()
        with session("b"):
            unfinished.close()
            ask()
    assert labels("session_id") == {"Hi": ("b",)}
