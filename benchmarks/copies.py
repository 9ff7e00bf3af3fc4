"""How many planted copies `holdout` finds, and whether it takes distinct recordings for copies."""

import json
import subprocess

import soundfile

import audionorm

DISGUISES = {
    "32k.mp3": "-b:a 32k -ar 22050",
    "16k.opus": "-b:a 16k",
    "48k.m4a": "-b:a 48k -ar 44100",
    "telephone.wav": "-ar 8000 -c:a pcm_mulaw",
    "quiet.flac": "-af volume=-24dB -ar 48000",
    "trimmed.wav": "-af atrim=0.437,areverse,atrim=0.21,areverse",
    "all.ogg": "-af atrim=0.291,volume=-9dB -ar 16000 -q:a 0",
}


def _sentences(data):
    paths = [*data.glob("corpus/**/LJ001-*.wav"), *data.glob("speech/[dej][ena]/*.*")]
    paths += data.glob("speech/vctk/**/*.*")
    audio = (path for path in paths if path.suffix in (".wav", ".flac", ".ogg", ".mp3", ".opus"))
    return sorted(path for path in audio if soundfile.info(path).duration >= 2)


def _reasons(output):
    return [
        json.loads(line)["reason"] for line in (output / "sources.jsonl").read_text().splitlines()
    ]


def copies(data, scratch, _):
    originals, planted = _sentences(data), scratch / "planted"
    planted.mkdir()
    for at, path in enumerate(originals):
        targets = [
            word
            for end, how in DISGUISES.items()
            for word in (*how.split(), planted / f"{at}-{end}")
        ]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", path, *targets], check=True)
    audionorm.normalize(input=planted, output=scratch / "found", holdout=originals)
    # Some recordings are so quiet that their quieter copies give no clip.
    reasons = [reason for reason in _reasons(scratch / "found") if reason != "silent"]
    print(
        f"Copies: {reasons.count('holdout')} of {len(reasons)} found, of {len(originals)} sentences"
    )
    _false_matches(data)


def _false_matches(data):
    """Each real recording against all the others, in pieces of 4 s."""
    from audionorm.audio import DecodeOptions, FingerprintIndex, acoustic_fingerprint
    from audionorm.audio.dsp.fingerprint import FRAMES_A_SECOND
    from audionorm.core.records import AudioRef

    prints = {}
    for row in audionorm.probe(data / "corpus", data / "speech").details["files"]:
        if row["status"] != "ok":
            continue
        words = acoustic_fingerprint(AudioRef(path=row["path"]), DecodeOptions())
        if len(words):
            prints[row["path"].removeprefix(f"{data}/")] = words
    pairs, step = set(), 4 * FRAMES_A_SECOND
    for name, words in prints.items():
        others = [other for other in prints if other != name]
        index = FingerprintIndex([prints[other] for other in others])
        pieces = (words[start : start + step] for start in range(0, len(words), step))
        matches = (match for piece in pieces for match in index.matches(piece))
        long_matches = (match for match in matches if match.sound_seconds >= 2)
        pairs |= {tuple(sorted((name, others[match.reference]))) for match in long_matches}
    print(
        f"  Among {len(prints)} real recordings, {len(pairs)} pairs match. Check that they are copies:"
    )
    for pair in sorted(pairs):
        print("   ", *pair)
