"""Map a function over items in child processes, so that a crash or a hang costs one item."""
