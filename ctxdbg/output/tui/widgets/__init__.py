"""What panes are made of. Each draws only the rows that are on the screen."""
