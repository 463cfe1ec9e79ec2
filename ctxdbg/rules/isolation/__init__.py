"""Rules about keeping sessions apart."""
