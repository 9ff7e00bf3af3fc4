"""Scheduling. Tasks always run in child processes, so a decoder's crash or hang costs one file."""
