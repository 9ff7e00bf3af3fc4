"""Whether an optional part of the install is there. Nothing is imported to find out."""

from functools import cache
from importlib.util import find_spec

_MODULES = {"speech": ("torch", "transformers", "silero_vad", "num2words")}


@cache
def has_extra(name: str) -> bool:
    return all(map(find_spec, _MODULES[name]))
