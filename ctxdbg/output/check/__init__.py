"""The formats of `check`, one module each. In all of them trace text stays text."""
