"""Decides who wrote each text: the user, the program, a tool or the model. Everything else asks here.

The evidence is, strongest first: the structure of the log, repetition, a match with an earlier tool
result or reply, and the look of the text. `blocks` looks at a single block, and its answer is
`Part.origin`. `Origins` adds the evidence from the rest of the conversation.
"""

from ctxdbg.analysis.origins.conversation import Origins

__all__ = ["Origins"]
