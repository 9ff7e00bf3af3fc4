"""Decoding by content: survey the container, then read it with the decoder that suits it."""
