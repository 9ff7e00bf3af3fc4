"""How to keep the audio that a run has left out."""

from audionorm.targets.target import Target

_ADVICE = {
    "too_short": "Lower chunk.seconds or chunk.min_seconds, or set chunk.tail: pad",
    "too_long": "Raise chunk.max_seconds, or cut long files at silences or by subtitles",
    "tail": "Lower chunk.seconds, or set chunk.tail to shift or pad",
    "silent": "Lower filters.min_peak_db, if this audio is not silence",
    "trimmed": "Set trim: false, or raise chunk.margin_seconds, if this audio is not silence",
    "pause": "Raise chunk.margin_seconds or chunk.pause_seconds, if this audio is not silence",
    "no_cue": "Check the subtitles beside the audio, cues.language and cues.styles",
    "unlisted": "Check that the lists of the input name its audio",
    "unaligned": "Check that the text is what is read, and set `language`",
    "not_speech": (
        "Listen to it. If it is speech, give it a transcript, or set chunk.detector: energy and "
        "voices.detect: false"
    ),
    "overlap": "Two voices were heard in those phrases. Add recordings in which people talk in turn",
    "other_voice": "Check voices.keep. If it is all one voice, set voices.detect: false",
    "background": "To keep what lies over music or noise, set ignore: [background]",
    "duplicate": "Set duplicates: keep, to keep them",
    "no_text": "Add the text to a list in text.file, or to a .txt file beside the audio",
    "text_length": "Fix the texts that the other findings name",
    "filtered": "Check `filters`, speaker.names and speaker.max_seconds, and the other findings",
    "drop_list": "Check drop_list and corrections.jsonl",
    "pair_mismatch": "Check that the roles hold the same names and lengths, or set pair_key",
}


def advice_for(target: Target, reason: str) -> str:
    """How to keep what is left out for a reason."""
    if reason in target.advice:
        return target.advice[reason]
    if reason == "no_text":
        return _no_text_advice(target)
    if reason in ("too_short", "too_long") and target.needs_text:
        return _transcribed_length_advice(target, reason)
    return _ADVICE[reason]


def _no_text_advice(target: Target) -> str:
    if target.config.chunk.mode == "align":
        return "Give the text that is read as text.file, or put it in a .txt file beside the audio"
    if target.config.text.required:
        return f"{_ADVICE['no_text']}, or set text.required: false"
    if target.needs_text:
        if target.config.speech.transcribe:
            return "Type the texts in `audionorm review`, or give it subtitles"
        return "Set speech.transcribe: true, give it subtitles, or type the texts in `audionorm review`"
    return _ADVICE["no_text"]


def _transcribed_length_advice(target: Target, reason: str) -> str:
    rate = target.config.output_rate
    limits = target.limits_at(rate)
    if reason == "too_short":
        return (
            f"{target.title} takes nothing under {limits.min_samples / rate:.2f} s, or "
            "chunk.min_seconds: join short files and their texts"
        )
    longest, wanted = limits.max_samples / rate, target.config.chunk.max_seconds
    limit = f"{target.title} takes nothing over {longest:.1f} s"
    if wanted and wanted < longest:
        limit = f"chunk.max_seconds is {wanted:g}"
    return (
        f"{limit}, and a transcribed file is not cut. Set chunk.mode: align to find its words "
        "in the audio, or give it subtitles"
    )
