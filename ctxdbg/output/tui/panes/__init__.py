"""One module a pane. Each has `show(state)`, and answers the user with messages or named actions."""
