"""Run a target's rules, for `normalize`, `export`, `verify` and `audit` alike."""

import os
from collections.abc import Iterable, Iterator, Sequence

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, one_field, some
from audionorm.core.records import AudioInfo
from audionorm.core.texts import letters
from audionorm.targets.clips import TrainerClip
from audionorm.targets.lists import UNTRANSCRIBED
from audionorm.targets.rules import AudioRule, FolderRule, LengthRule, SetRule, SettingsRule
from audionorm.targets.shared_rules import setting_in
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers import profile_for_pairs


def check_settings(target: Target) -> None:
    """Raise ConfigError for settings that the trainer cannot work with."""
    config, loader = target.config, target.loader
    if target.channels == 2 and not (loader.takes_stereo or loader.converts_audio):
        raise ConfigError(
            f"channels is stereo, but {target.title} reads only mono. Use mono or split."
        )
    if config.keeps_rate and not loader.takes_any_rate:
        raise ConfigError(f"sample_rate is keep, but {target.title} needs one rate. Leave it out.")
    if loader.sample_formats:
        setting_in("sample_format", loader.sample_formats, "cannot read that").check(target)
    if config.pairs and not target.takes_pairs:
        raise ConfigError(
            f"pairs is set, but profile is {config.profile}. Use profile: {profile_for_pairs()}."
        )
    split = config.split
    if loader.takes_whole_folder and (split.val or split.test or split.assign):
        raise ConfigError(
            f"`split` is set, but {target.title} trains on its whole folder. Remove it. To keep "
            "audio apart, leave it out with `exclude`."
        )
    for rule in target.rules_of(SettingsRule):
        rule.check(target)


def check_dataset(
    target: Target, clips: Iterable[TrainerClip], stats: DatasetStats
) -> Iterator[Finding]:
    """Judge each clip, count it into `stats`, and then judge the set. No clip stays in memory.

    `stats` is complete once all findings have been taken. An empty set gives no finding, since
    each command has its own advice for that.
    """
    needed_sizes = target.limits_at(None).needed_sizes
    for clip in clips:
        if not clip.screened:
            yield from check_clip(target, clip)
        # In someone else's set, a file counts whether or not it has a text.
        if stats.audited or target.is_listed(clip):
            stats.add(clip, needed_sizes)
            if target.tally:
                stats.tally.update(target.tally(target, clip))
            if target.task == "speech recognition" and clip.text:
                stats.splits_by_text.add(letters(clip.text), (clip.split, clip.text))
        else:
            stats.add_unlisted(clip)

    if stats.untranscribed:
        yield _untranscribed_finding(target, stats)
    if stats.waiting.total() > stats.clips:
        yield _most_wait_finding(target, stats)
    if stats.clips:
        for rule in target.rules_of(SetRule):
            yield from rule.check(target, stats)


def check_clip(target: Target, clip: TrainerClip) -> Iterator[Finding]:
    """Judge a clip that the trainer is given as it is, by all that is known of it."""
    yield from check_length(target, clip)
    if clip.info:
        yield from _check_audio(target, clip, clip.info)
        for rule in target.rules_of(AudioRule):
            yield from rule.check(target, clip, clip.info)
    if clip.text:
        yield from target.text_findings(clip, clip.text)


def screen_text(target: Target, clip: TrainerClip, transcript: str) -> list[Finding]:
    """Judge a transcript before we list it. The rules see it as the list would hold it."""
    listed = target.list_text(transcript, clip.language)
    findings = target.text_findings(clip, listed)
    transcripts = target.transcripts
    if not (transcripts and transcripts.to_list):
        return findings

    if transcripts.left_out:
        lost = transcripts.left_out(target, transcript, clip.language)
    else:
        lost = set(one_field(transcript)) - set(listed) - {" "}
    if not lost:
        return findings
    message = f"The trainer has no symbol for {some(sorted(lost))}, so the lists leave that out."
    fix = "If the words in brackets are not spoken, take them out of the transcript."
    if transcripts.lists_phonemes:
        fix = "If your model has more symbols, give all of them as trainer.symbols."
    return [warning("symbols", clip.path, message, fix), *findings]


def check_length(target: Target, clip: TrainerClip) -> Iterator[Finding]:
    """Judge a clip's length, if that is known."""
    if clip.num_samples is None:
        return
    declared = target.limits_at(None)
    if declared.rate:
        limits = declared.at_rate(clip.sample_rate)
        problem = f"It lasts {clip.seconds:.3f} s, and {target.title} {declared.fate} a clip"
        if clip.num_samples < limits.min_samples:
            message = f"{problem} under {declared.min_samples / declared.rate:.3f} s."
            yield error("too_short", clip.path, message, "Leave it out, or join it to another.")
        elif (
            clip.num_samples > limits.max_samples
            and limits.has_maximum
            and not limits.cuts_long_files
        ):
            message = f"{problem} over {declared.max_samples / declared.rate:.3f} s."
            yield error("too_long", clip.path, message, "Cut it, or leave it out.")
    for rule in target.rules_of(LengthRule):
        yield from rule.check(target, clip, clip.num_samples)


def check_folder(
    target: Target, folder: str, audio: Sequence[str], others: Sequence[str]
) -> Iterator[Finding]:
    """Judge an audited folder, given the names of its audio and of its other files."""
    for rule in target.rules_of(FolderRule):
        yield from rule.check(target, folder, audio, others)


def _check_audio(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    """The rules that follow from a target's `loader`."""
    loader, path = target.loader, clip.path
    if info.channels != target.channels and (target.is_guessed or not loader.converts_audio):
        message = f"It has {count(info.channels, 'channel')}, not {target.channels}. {loader.stereo_error}"
        fix = (
            f"Mix it to {'stereo' if target.channels == 2 else 'mono'} with `audionorm normalize`."
        )
        yield error("channels", path, message, fix)

    if loader.extensions and not path.lower().endswith(loader.extensions):
        message = f"{target.title} takes only {', '.join(loader.extensions)}."
        yield error("sample_format", path, message, "Convert it with `audionorm normalize`.")

    if info.header_fault:
        message = f"Its header is wrong: {info.header_fault}."
        fix = "Write it again with `audionorm normalize`."
        if loader.header_error:
            yield error("damaged", path, f"{message} {loader.header_error}", fix)
        elif info.codec == "flac":  # Nearly every loader reads FLAC through libsndfile.
            yield error("damaged", path, message, fix)
        else:
            yield warning("damaged", path, f"{message} Some loaders refuse that.", fix)

    lowest_peak = target.config.filters.min_peak_db
    if info.constant and loader.silence_error:
        fix = "Leave its pair out." if target.takes_pairs else "Leave it out."
        yield error("silent", path, f"All its samples are the same. {loader.silence_error}", fix)
    elif info.constant:
        report = error if clip.text else warning
        yield report("silent", path, "All its samples are the same.", "Leave it out.")
    elif info.peak_db is not None and lowest_peak is not None and info.peak_db < lowest_peak:
        message = f"Its peak is {info.peak_db:.1f} dB, under filters.min_peak_db ({lowest_peak:g})."
        yield warning("silent", path, message, "Leave it out.")


def _untranscribed_finding(target: Target, stats: DatasetStats) -> Finding:
    report = warning if stats.clips else error
    fix = (
        "Set speech.transcribe: true, or type the texts: in `audionorm review`, or after the last | "
        "of each row here. Then run the same command again."
    )
    return report(
        "no_text",
        os.path.join(stats.path, "filelists", f"{UNTRANSCRIBED}.txt"),
        f"{count(stats.untranscribed, 'clip')} without text cannot be in {target.title}'s lists.",
        fix,
    )


def _most_wait_finding(target: Target, stats: DatasetStats) -> Finding:
    """What spoils most clips, such as subtitles that are out of step, may have spoiled the rest."""
    doubts, waiting = (
        ", ".join(code for code, _ in stats.waiting.most_common()),
        stats.waiting.total(),
    )
    fix = f"Correct, keep or drop them in `audionorm review`, or set ignore: [{doubts}]."
    if not stats.clips:
        message = (
            f"{target.title}'s lists are empty, since every clip with a text is in doubt: {doubts}."
        )
        return error("too_few_clips", stats.path, message, fix)
    message = (
        f"{waiting:,} of the {waiting + stats.clips:,} clips with a text are in doubt: {doubts}. "
        "The others may have the same fault."
    )
    fix += " To train on the others alone, set ignore: [low_yield]."
    return error("low_yield", stats.path, message, fix)
