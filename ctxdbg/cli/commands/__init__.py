"""One module for each command. Slow imports are inside the command, so that its `--help` is quick."""
