"""The decoders. Each is an AudioStream, and `audio.probe` chooses among them."""
