"""Sorts recorded calls into sessions, threads and turns, and gives each call its role.

`sessions.arrange` leads the calls through these steps:

1. `overlaps` drops the calls that two logs both hold, and `membership` groups the rest by their ids.
2. `dialogues` splits a dialogue that was sent as one string into messages.
3. `linker` finds the call that each call continues. A chain of such calls is a lineage (`links`). It asks
   `hand_offs`, `quotes`, `placement` and `borrowers`.
4. Where there are no ids, `companions` joins the helpers that run beside a chat to its session.
5. `turns` makes threads of a session's lineages, and `roles` says which of them is the conversation.
6. `summaries` follows each helper's reply to the turn that uses it.

No step looks at how a prompt is worded, because each framework words it differently. The evidence is the flow
of data: what a request repeats or quotes, and where a reply turns up. `evidence` holds the shared tests.
"""

from ctxdbg.ingest.threads.sessions import arrange, load_trace

__all__ = ["arrange", "load_trace"]
