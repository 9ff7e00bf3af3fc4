"""Where to cut: lengths, levels or cues in, spans out. Positions are samples at the target rate."""
