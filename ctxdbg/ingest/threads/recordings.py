"""Which sessions were recorded together."""

from ctxdbg.model import Session, Trace


def recordings(trace: Trace) -> list[list[Session]]:
    """Group the sessions by file, or by the files that they run through, in the order of the files."""
    order = {file.path: position for position, file in enumerate(trace.files)}
    by_path: dict[str, list[Session]] = {}
    found: list[tuple[int, list[Session]]] = []
    for session in trace.sessions:
        paths = [turn.call.path for turn in session.turns()]
        if (recording := next((by_path[path] for path in paths if path in by_path), None)) is None:
            recording = []
            found.append((order.get(paths[0], 0), recording))
        recording.append(session)
        by_path.update(dict.fromkeys(paths, recording))
    return [recording for _, recording in sorted(found, key=lambda pair: pair[0])]
