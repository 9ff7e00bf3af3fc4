"""The parts of `make eval` that tell voices apart, and that find music under speech."""

import os
import shutil
from collections import Counter, defaultdict
from itertools import cycle

import numpy as np
import soundfile
import soxr

import audionorm
from audionorm.core.config.schema import Voices
from benchmarks.measure import AUDIONORM, measure
from benchmarks.readings import joined, lj_clips

RATE = 16000
FRAMES_A_SECOND = 100
PROFILE = {"profile": "vits", "report": False}


def use_a_speaker_model():
    """The default model if it can be downloaded, and else the tests' copy of its weights."""
    from audionorm.models.weights import onnx_file
    from tests.models.speaker_model import speaker_model

    if "AUDIONORM_VOICES_MODEL" not in os.environ:
        try:
            onnx_file(Voices().model)
        except OSError:
            os.environ["AUDIONORM_VOICES_MODEL"] = speaker_model()
            print("The speaker model cannot be downloaded. The tests' copy is used.")


def read(path, seconds=None):
    samples, rate = soundfile.read(path, always_2d=True, dtype="float32")
    return soxr.resample(samples[: seconds and seconds * rate].mean(axis=1), rate, RATE)


def labels_of(recording):
    """For each voice of the RTTM beside a recording, the frames in which it speaks."""
    frames = int(soundfile.info(recording).duration * FRAMES_A_SECOND) + 1
    labels = defaultdict(lambda: np.zeros(frames, bool))
    for row in map(str.split, recording.with_suffix(".rttm").read_text("utf-8").splitlines()):
        start, length = (FRAMES_A_SECOND * float(field) for field in row[3:5])
        labels[row[7]][round(start) : round(start + length)] = True
    return dict(labels)


def frames_of(row):
    start = FRAMES_A_SECOND * row.start_sample / row.sample_rate
    return slice(round(start), round(start + FRAMES_A_SECOND * row.duration))


def voices_in(row, labels):
    """The seconds of each voice in a clip, most first."""
    seconds = {
        name: frames[frames_of(row)].sum() / FRAMES_A_SECOND for name, frames in labels.items()
    }
    return Counter(seconds).most_common()


def prepared(recording, scratch, **settings):
    """A run on one recording, without its RTTM. A later run uses the same output."""
    folder = scratch / recording.stem
    if not folder.exists():
        folder.mkdir()
        shutil.copy(recording, folder)
    output = scratch / f"{recording.stem}-out"
    settings = {"scores": {"dnsmos": False}} | settings
    result = audionorm.normalize(input=folder, output=output, **PROFILE, **settings)
    return result, audionorm.read_manifest(output) if result.totals["clips"] else []


def _separated(recordings, scratch):
    totals = Counter()
    for recording in recordings:
        labels = labels_of(recording)
        is_alone = sum(frames.astype(int) for frames in labels.values()) == 1
        _, rows = prepared(recording, scratch, voices={"keep": "all"})
        others = [sum(seconds for _, seconds in voices_in(row, labels)[1:]) for row in rows]
        totals.update(
            alone=is_alone.sum(),
            kept=sum(is_alone[frames_of(row)].sum() for row in rows),
            clips=len(rows),
            mixed=sum(seconds > 0.25 for seconds in others),
            others=sum(others),
            seconds=sum(row.duration for row in rows),
            right=len({row.speaker for row in rows}) == len(labels),
        )
    return (
        f"{totals['kept'] / totals['alone']:.1%} of single-voice speech kept; {totals['mixed']} of "
        f"{totals['clips']} clips ({totals['mixed'] / totals['clips']:.1%}) hold over 0.25 s of another "
        f"voice; {totals['others'] / totals['seconds']:.1%} of the kept time is other voices; the "
        f"number of voices is right in {totals['right']} of {len(recordings)}"
    )


def conversations(data, scratch, _):
    made = [
        path for path in sorted(data.glob("conversations/made/*.opus")) if "solo" not in path.name
    ]
    print(f"Made conversations: {_separated(made, scratch)}", flush=True)
    print(f"Meetings: {_separated(sorted(data.glob('conversations/meetings/*.opus')), scratch)}")

    totals = Counter()
    for recording in made:
        labels = labels_of(recording)
        is_alone = sum(frames.astype(int) for frames in labels.values()) == 1
        for example in sorted(data.glob("conversations/examples/*.opus")):
            name = example.stem
            try:
                _, rows = prepared(recording, scratch, voices={"keep": str(example)})
            except audionorm.ConfigError:
                rows = []
                totals["refused"] += name not in labels
            totals["absent"] += name not in labels
            totals["clips"] += len(rows)
            totals["right"] += sum(voices_in(row, labels)[0][0] == name for row in rows)
            if name in labels:
                totals["speech"] += labels[name].sum()
                totals["held"] += sum(
                    (labels[name] & is_alone)[frames_of(row)].sum() for row in rows
                )
    print(
        f"With an example: {totals['right']} of {totals['clips']} clips are that voice, and hold "
        f"{totals['held'] / totals['speech']:.1%} of its speech; {totals['refused']} of "
        f"{totals['absent']} absent voices were refused"
    )


def _readings(data, scratch):
    """Recordings of one reader each."""
    joined(lj_clips(data), scratch / "LJ001.wav")
    sonnets = np.concatenate([read(path) for path in sorted(data.glob("speech/sonnets/*.mp3"))])
    soundfile.write(scratch / "sonnets.wav", sonnets, RATE)
    return [
        *data.glob("conversations/made/solo-*.opus"),
        scratch / "sonnets.wav",
        scratch / "LJ001.wav",
    ]


def single_readers(data, scratch, _):
    for recording in _readings(data, scratch):
        before, plain = prepared(recording, scratch, voices={"detect": False})
        result, rows = prepared(recording, scratch, scores={"dnsmos": "auto"})
        errors = [
            {finding.code for finding in run.findings if finding.severity == "error"}
            for run in (result, before)
        ]
        kept = sum(row.duration for row in rows if "background" not in row.doubts)
        print(
            f"{recording.stem}: {kept / sum(row.duration for row in plain):.1%} of what is kept "
            f"without detection; new errors: {sorted(errors[0] - errors[1]) or 'none'}; checked "
            f"{[claim for claim in result.details['checked'] if 'voice' in claim]}",
            flush=True,
        )


def _clips_by_speaker(data):
    """Whole files of known speakers, and stretches of 2 s or more in which one voice is alone."""
    clips = {"LJ": [read(path) for path in list(lj_clips(data))[:12]]}
    for folder in sorted(data.glob("speech/vctk/p*")):
        clips[folder.name] = [read(path) for path in sorted(folder.iterdir())]
    for recording in sorted(data.glob("conversations/made/[cs]*[FM1].opus")):
        if "vctk" in recording.name:
            continue
        samples, labels = read(recording), labels_of(recording)
        for name, frames in labels.items():
            is_free = ~np.any(
                [np.zeros_like(frames), *(f for n, f in labels.items() if n != name)], 0
            )
            for first, stop in np.flatnonzero(np.diff(is_free, prepend=0, append=0)).reshape(-1, 2):
                for start in range(first, stop - 250, 500):
                    part = slice(start, min(stop, start + 500))
                    if frames[part].sum() >= 200:
                        clips.setdefault(name, []).append(
                            samples[160 * part.start : 160 * part.stop]
                        )
    return clips


def intruders(data, scratch, _):
    """Each speaker's folder gets one clip from each of three other speakers."""
    clips = _clips_by_speaker(data)
    names = list(clips)
    for turn in range(3):
        for index, name in enumerate(names):
            (folder := scratch / "set" / f"{name}-{turn}").mkdir(parents=True)
            for number, samples in enumerate(clips[name]):
                soundfile.write(folder / f"own-{number}.wav", samples, RATE)
            for step in (1, 2, 3):
                other = names[(index + 3 * turn + step) % len(names)]
                samples = clips[other][(index + turn) % len(clips[other])]
                soundfile.write(folder / f"intruder-{other}.wav", samples, RATE)
    result = audionorm.audit(scratch / "set", voices={"detect": True})
    named = {f.path for f in result.findings if f.code in ("other_voice", "overlap")}
    for kind in ("intruder", "own"):
        paths = {str(path) for path in scratch.glob(f"set/*/{kind}-*")}
        print(f"Clips of {len(names)} speakers, {kind}: {len(paths & named)} of {len(paths)} named")


def backgrounds(data, scratch, _):
    """Of each 45 s of a reading, 15 s lie over music that is 10 dB under the speech."""
    tunes = [
        path for path in sorted(data.glob("corpus/music/[HK]*.ogg")) if "Hobbs" not in path.name
    ]
    totals = Counter()
    tune_paths = cycle(tunes)
    for reading in _readings(data, scratch):
        samples = read(reading)
        has_music = np.zeros(len(samples), bool)
        for start in range(15 * RATE, len(samples) - 15 * RATE, 45 * RATE):
            passage = slice(start, start + 15 * RATE)
            music = read(next(tune_paths), 40)[-15 * RATE :]
            samples[passage] += music * (samples[passage].std() / music.std() / 10**0.5)
            has_music[passage] = True
        soundfile.write(scratch / f"music-{reading.stem}.wav", samples, RATE, "FLOAT")
        _, rows = prepared(
            scratch / f"music-{reading.stem}.wav", scratch, scores={"dnsmos": "auto"}
        )
        _, plain = prepared(reading, scratch, voices={"detect": False})
        is_listed, is_speech = np.zeros((2, len(samples) // 160 + 1), bool)
        for row in rows:
            is_listed[frames_of(row)] = not row.doubts
        for row in plain:
            is_speech[frames_of(row)] = True
        has_music = np.resize(has_music[::160], len(is_speech))
        totals.update(
            music=(is_speech & has_music).sum(),
            out=(is_speech & has_music & ~is_listed).sum(),
        )
        for row in plain:
            if not has_music[frames_of(row)].any():
                totals.update(
                    clean=row.duration, kept=is_listed[frames_of(row)].mean() * row.duration
                )
    print(
        f"Passages over music at 10 dB: {totals['out'] / totals['music']:.1%} of their speech stays "
        f"out, and {totals['kept'] / totals['clean']:.1%} of the other clips' stays in"
    )
    for recording in sorted(data.glob("conversations/made/*10-*.opus")):
        result, rows = prepared(
            recording, scratch, voices={"keep": "all"}, scores={"dnsmos": "auto"}
        )
        print(
            f"{recording.stem}, noisy throughout: of {len(rows)} clips, "
            f"{sum('background' in row.flags for row in rows)} are flagged and "
            f"{sum(bool(row.doubts) for row in rows)} wait; findings on noise: "
            f"{sum(finding.code in ('background', 'noisy') for finding in result.findings)}"
        )


def voice_cost(data, scratch, _):
    """An hour of the made conversations, with and without the models."""
    made = [read(path) for path in sorted(data.glob("conversations/made/*.opus"))]
    soundfile.write(scratch / "hour.flac", np.resize(np.concatenate(made), 3600 * RATE), RATE)
    command = [*AUDIONORM, "normalize", "-i", scratch / "hour.flac", "--profile", "rvc"]
    cpu_seconds, readings = [], []
    for name, settings in {
        "without": ["--set", "voices.detect=false", "--set", "scores.dnsmos=false"],
        "with": ["--set", "voices.keep=all"],
    }.items():
        before = os.times()
        readings.append(measure([*command, "-o", scratch / name, *settings]))
        cpu_seconds.append(sum(os.times()[2:4]) - sum(before[2:4]))
    print(
        f"An hour: the models add {(cpu_seconds[1] - cpu_seconds[0]) / 3600:.3f} CPU s for each second "
        f"of audio; {readings[1].seconds:.0f} s in all; the largest process has "
        f"{readings[1].megabytes:.0f} MB"
    )
