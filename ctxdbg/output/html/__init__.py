"""`report`: a self-contained web page. Python prepares the data, and the scripts in `assets` draw it."""
