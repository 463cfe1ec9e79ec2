"""A reverse proxy on loopback, which records the model calls of a program in any language."""
