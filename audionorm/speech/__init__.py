"""Measure clips, recognize their speech, and compare it with their texts. Results are cached."""
