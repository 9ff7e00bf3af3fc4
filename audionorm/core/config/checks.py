"""The rules on settings taken together."""

import re

from audionorm.core.config.conditions import is_condition, parse_condition
from audionorm.core.config.schema import Config, Split, Text
from audionorm.core.errors import ConfigError
from audionorm.core.lengths import to_samples

_MAX_FLAC_RATE = 655_350
_SETTING_FOR_SCORE = {"scores.speech_share": "transcribe", "scores.text_match": "check"}


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ConfigError(problem)


def check_config(config: Config) -> None:
    """Raise ConfigError for settings that are each valid, and do not go together."""
    _check_chunk(config)
    _check_multiple(config)
    _check_split(config.split)
    _check_audio(config)
    _check_text(config.text)
    _check_names(config)
    _check_voices(config)
    _check_conditions(config)


def rounding_notes(config: Config) -> tuple[str, ...]:
    """A note if `chunk.seconds` had to be rounded."""
    seconds, length = config.chunk.seconds, config.clip_samples
    if config.keeps_rate or not (seconds and length):
        return ()
    rate = config.output_rate
    if abs(seconds * rate - length) < 1e-6:
        return ()
    how = "to a whole number"
    if length != to_samples(seconds, rate):
        how = f"down to a multiple of {config.chunk.multiple_of}"
    return (
        f"{seconds:g} s at {rate} Hz is rounded {how}: each clip has {length} samples "
        f"({length / rate:.6g} s).",
    )


def _check_chunk(config: Config) -> None:
    chunk = config.chunk
    require(
        chunk.seconds is None or chunk.samples is None,
        f"chunk.seconds is {chunk.seconds} and chunk.samples is {chunk.samples}. Give only one.",
    )
    if config.has_clip_length:
        require(
            chunk.mode in ("fixed", "auto"),
            f"A clip length is given, but chunk.mode is {chunk.mode}. Use fixed, or limit the "
            "length with chunk.max_seconds.",
        )
        return
    require(
        chunk.mode != "fixed",
        "chunk.mode is fixed, but no length is given. Set chunk.seconds or chunk.samples.",
    )
    require(
        not chunk.overlap_seconds,
        f"chunk.overlap_seconds is {chunk.overlap_seconds}, but no length is given. Set chunk.seconds.",
    )


def _check_multiple(config: Config) -> None:
    """Samples must be a multiple of `chunk.multiple_of`. Seconds are rounded down, but not to 0."""
    chunk = config.chunk
    if chunk.samples:
        length = chunk.samples
        fits = length % chunk.multiple_of == 0
    elif chunk.seconds and not config.keeps_rate:
        length = to_samples(chunk.seconds, config.output_rate)
        fits = length >= chunk.multiple_of
    else:
        return
    nearest = max(1, length // chunk.multiple_of) * chunk.multiple_of
    require(
        fits,
        f"The clip length is {length} samples, but must be a multiple of {chunk.multiple_of}. "
        f"Set chunk.samples: {nearest}.",
    )


def _check_split(split: Split) -> None:
    for name, entries in split.assign.items():
        for entry in filter(is_condition, entries):
            parse_condition(entry, f"split.assign.{name}")
    amounts = {"split.val": split.val, "split.test": split.test}
    for key, amount in amounts.items():
        require(
            amount < 1 or amount % 1 == 0,
            f"{key} is {amount}, but must be a share under 1 or a whole count of clips.",
        )
    require(
        sum(amount for amount in amounts.values() if amount < 1) < 1,
        f"split.val is {split.val} and split.test {split.test}, which leaves nothing to train on.",
    )


def _check_audio(config: Config) -> None:
    require(
        not (config.resampler == "soxr" and config.device.startswith("cuda")),
        f"device is {config.device}, but resampler is soxr, which runs on the CPU. Use auto.",
    )
    if config.format == "flac":
        require(
            config.keeps_rate or config.output_rate <= _MAX_FLAC_RATE,
            f"sample_rate is {config.sample_rate}, and FLAC ends at {_MAX_FLAC_RATE}. Use format: wav.",
        )
        require(
            config.sample_format != "float32",
            "sample_format is float32, and FLAC holds only integers. Use int24, or format: wav.",
        )
    require(
        config.channels == "mono" or config.downmix == "auto",
        f"downmix is {config.downmix}, but channels is {config.channels}. Use one of the two.",
    )


def _check_text(text: Text) -> None:
    is_for_sidecars = text.columns in (("text",), ("labels",), ("caption",))
    if text.columns and isinstance(text.columns, tuple) and not is_for_sidecars:
        require(
            text.columns.count("path") == 1,
            f"text.columns is {list(text.columns)}, but must name `path` once.",
        )
    for pattern, replacement in text.replace:
        try:
            re.sub(pattern, replacement, "")
        except (re.error, IndexError) as cause:
            raise ConfigError(
                f"text.replace has the replacement {replacement!r} for {pattern!r}: {cause}. A "
                "backslash names a group, as in \\1; double it for a backslash itself."
            ) from None


def _check_names(config: Config) -> None:
    require(
        len(set(config.speaker.names)) == len(config.speaker.names),
        "speaker.names holds a name twice. Give each once, in the order of the ids.",
    )
    roles = config.pairs
    are_plain = all(re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", role, re.ASCII) for role in roles)
    are_distinct = len({role.lower() for role in roles}) == len(roles)
    require(
        are_plain and are_distinct,
        f"pairs has the roles {', '.join(roles)}. They become folders: use distinct names of "
        "letters, digits, _ and -.",
    )


def _check_voices(config: Config) -> None:
    keep = config.voices.keep
    require(
        not (keep and config.is_set("voices.detect") and config.voices.detect is False),
        "voices.keep is set, but voices.detect is false. Remove one of them.",
    )
    require(
        len(keep) < 2 or {"main", "all"}.isdisjoint(keep),
        f"voices.keep is {list(keep)}, but `main` and `all` stand alone. Give one, or only names.",
    )
    require(
        not (config.voices.are_asked_for and (config.channels == "split" or config.pairs)),
        "Voices are told apart in the mix of one recording, so `voices` does not go with "
        "channels: split or with pairs. Remove one of them.",
    )


def _check_conditions(config: Config) -> None:
    for condition in config.filters.where:
        field = parse_condition(condition).field
        require(
            field != "scores.voice_match" or config.voices.are_asked_for,
            f"filters.where holds {condition!r}, which needs voices.detect: true.",
        )
        if setting := _SETTING_FOR_SCORE.get(field):
            require(
                config.speech.transcribe or getattr(config.speech, setting) is True,
                f"filters.where holds {condition!r}, which needs speech.{setting}: true.",
            )
