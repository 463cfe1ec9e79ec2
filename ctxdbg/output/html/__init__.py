"""`report`: one page that needs nothing else. Python words its data, and the scripts in `assets` draw it."""
