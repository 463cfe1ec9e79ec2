"""The base classes of the panes. Each draws only the rows that are on the screen."""
