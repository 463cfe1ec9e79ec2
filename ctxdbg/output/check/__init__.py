"""The formats of `check`, one module each. Each escapes trace text in the way that its format needs."""
