"""Whisper. target.py declares it."""
