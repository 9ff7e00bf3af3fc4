"""Defaults and rules for each trainer. The same rules judge our output and anyone else's."""
