"""Integer arithmetic on lengths."""


def resampled_length(frames: int, rate: int, new_rate: int) -> int:
    """The length rule: how many samples `frames` at `rate` become at `new_rate`, halves up."""
    return (2 * frames * new_rate + rate) // (2 * rate)


def to_samples(seconds: float, rate: int) -> int:
    """The whole number of samples nearest to `seconds`."""
    return int(seconds * rate + 0.5)


def ceil_div(dividend: int, divisor: int) -> int:
    """The quotient, rounded up. Unlike `math.ceil`, it is exact for integers of any size."""
    return -(-dividend // divisor)
