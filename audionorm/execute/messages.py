"""Pickled messages over the pipes between a process and its own child."""

import pickle
from typing import IO, Any


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message."""
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    pipe.write(len(data).to_bytes(8, "little") + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Wait for one message. Raises EOFError when the other side has gone."""
    length = int.from_bytes(pipe.read(8), "little")
    data = pipe.read(length)
    if not length or len(data) < length:
        raise EOFError
    return pickle.loads(data)
