"""Results → text and JSON. Nothing is computed here."""
