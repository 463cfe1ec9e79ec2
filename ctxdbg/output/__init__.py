"""Draws views: in the terminal, as JSON, as a web page, in the formats of CI tools, and in the replay."""
