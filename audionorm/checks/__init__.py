"""The commands that look and change nothing: probe, verify, audit and doctor."""
