"""Checks of containers, for the damage that decoders pass over in silence."""
