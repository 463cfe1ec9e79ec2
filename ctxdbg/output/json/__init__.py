"""The JSON that scripts rely on. Keys may be added; none is renamed or removed within a schema."""
