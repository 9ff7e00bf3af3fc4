"""The rules on settings taken together."""

import re

from audionorm.core.config.conditions import parse_condition
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ConfigError(problem)


def check_config(config: Config) -> None:
    """Raise ConfigError for settings that are each valid, and do not go together."""
    chunk, split = config.chunk, config.split
    require(
        chunk.seconds is None or chunk.samples is None,
        f"chunk.seconds is {chunk.seconds} and chunk.samples is {chunk.samples}. Give only one.",
    )
    require(
        config.clip_samples or chunk.mode != "fixed",
        "chunk.mode is fixed, but no length is given. Set chunk.seconds or chunk.samples.",
    )
    require(
        not config.clip_samples or chunk.mode in ("fixed", "auto"),
        f"A clip length is given, but chunk.mode is {chunk.mode}. Use fixed, or limit the length "
        "with chunk.max_seconds.",
    )
    require(
        config.clip_samples or not chunk.overlap_seconds,
        f"chunk.overlap_seconds is {chunk.overlap_seconds}, but no length is given. Set chunk.seconds.",
    )
    for key, amount in (("split.val", split.val), ("split.test", split.test)):
        require(
            amount < 1 or amount % 1 == 0,
            f"{key} is {amount}, but must be a share under 1 or a whole count of clips.",
        )
    require(
        split.val % 1 + split.test % 1 < 1,
        f"split.val is {split.val} and split.test {split.test}, which leaves nothing to train on.",
    )
    require(
        not (config.resampler == "soxr" and config.device.startswith("cuda")),
        f"device is {config.device}, but resampler is soxr, which runs on the CPU. Use auto.",
    )
    require(
        config.format != "flac" or config.sample_rate <= 655_350,
        f"sample_rate is {config.sample_rate}, and FLAC ends at 655350. Use format: wav.",
    )
    require(
        (config.format, config.sample_format) != ("flac", "float32"),
        "sample_format is float32, and FLAC holds only integers. Use int24, or format: wav.",
    )
    require(
        config.channels == "mono" or config.downmix == "auto",
        f"downmix is {config.downmix}, but channels is {config.channels}. Use one of the two.",
    )
    require(
        isinstance(config.text.columns, dict)
        or config.text.columns.count("path") == 1
        or not config.text.columns,
        f"text.columns is {list(config.text.columns)}, but must name `path` once.",
    )
    require(
        len(set(config.speaker.names)) == len(config.speaker.names),
        "speaker.names holds a name twice. Give each once, in the order of the ids.",
    )
    roles = [
        role for role in config.pairs if re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", role, re.ASCII)
    ]
    require(
        len({role.lower() for role in roles}) == len(config.pairs),
        f"pairs has the roles {', '.join(config.pairs)}. They become folders: use distinct names of "
        "letters, digits, _ and -.",
    )
    for condition in config.filters.where:
        needs = {"scores.speech_share": "transcribe", "scores.text_match": "check"}
        if setting := needs.get(parse_condition(condition).field):
            require(
                getattr(config.speech, setting),
                f"filters.where holds {condition!r}, which needs speech.{setting}: true.",
            )
    for pattern, replacement in config.text.replace:
        try:
            re.sub(pattern, replacement, "")
        except (re.error, IndexError) as cause:
            raise ConfigError(
                f"text.replace has the replacement {replacement!r} for {pattern!r}: {cause}. A "
                "backslash names a group, as in \\1; double it for a backslash itself."
            ) from None
