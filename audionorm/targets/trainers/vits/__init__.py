"""VITS, which has more rules than one file should hold. target.py declares it."""
