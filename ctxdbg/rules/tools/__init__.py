"""Rules about tools and what they return."""
