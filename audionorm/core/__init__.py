"""The records, errors, findings and settings that every package shares.

Its modules are imported by name, since `--help` and the workers need few of them.
"""

__version__ = "0.1.0"
