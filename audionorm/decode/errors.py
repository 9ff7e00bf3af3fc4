"""Why a file could not be read whole."""

REMEDIES = {
    "unreadable": "Check that it plays, or get it again",
    "damaged": "Get it again, or set on_damage: salvage to keep what decodes",
    "no_audio": "Remove it, or choose another `track`",
    "limit": "Check that its header is right, or convert or split it",
    "timeout": "Check that it plays, or raise timeout_seconds",
    "crashed": "Check that it plays, and convert it with another program",
}


class DecodeError(Exception):
    """A fault of one input file. `reason` is a key of REMEDIES."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message
