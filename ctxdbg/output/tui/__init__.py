"""The replay. Keys and clicks make a new `State`, and each pane draws its part of it."""
