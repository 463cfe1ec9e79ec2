"""The parts of the screen. Each has `show(state)`, and reports clicks and keys as messages or actions."""
