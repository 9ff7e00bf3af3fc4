"""`make eval`: how well the speech models do on real recordings, with the default models."""

import argparse
import os
import random
import re
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
from num2words import num2words

import audionorm
from benchmarks import voices
from benchmarks.copies import copies
from benchmarks.readings import joined, lj_clips, rows_of


def words(text):
    spelled = re.sub(r"\d+", lambda match: num2words(match[0], to="year"), text.lower())
    return re.findall(r"[\w']+", spelled)


def error_rate(truth, heard):
    """The edit distance of two sequences, over the length of the first."""
    costs = list(range(len(heard) + 1))
    for row, wanted in enumerate(truth, 1):
        before, costs = costs, [row]
        for at, got in enumerate(heard):
            costs.append(min(before[at] + (wanted != got), before[at + 1] + 1, costs[-1] + 1))
    return costs[-1] / len(truth)


def timed(**settings):
    start = time.perf_counter()
    result = audionorm.normalize(**settings)
    return result, audionorm.read_manifest(settings["output"]), time.perf_counter() - start


def _shape(rows):
    whole = sum(is_sentence(row.text or "") for row in rows)
    shortest, untold = min(row.duration for row in rows), sum(row.text is None for row in rows)
    return (
        f"{len(rows)} clips, {whole} whole sentences, the shortest {shortest:.1f} s, "
        f"{untold} without text, {sum(bool(row.doubts) for row in rows)} waiting"
    )


def is_sentence(text):
    return bool(re.search(r"[.!?。！？]\W*$", text)) and not text[0].islower()


def voice(data, scratch, speech):
    clips = lj_clips(data)
    joined(clips, scratch / "book.wav")
    for profile in ("coqui", "vits"):
        settings = {"input": scratch / "book.wav", "output": scratch / "voice", "profile": profile}
        result, rows, seconds = timed(**settings, speech=speech)
        text = " ".join(row.text or "" for row in rows)
        print(
            f"A recording for {profile}: {_shape(rows)}, {text.count('.')} full stops, "
            f"{error_rate(words(' '.join(clips.values())), words(text)):.1%} of words wrong, "
            f"exit {result.exit_code}, {seconds:.0f} s",
            flush=True,
        )
    again, _, seconds = timed(**settings, speech=speech)
    print(f"A second run: {again.details['model_results']} results from models, {seconds:.1f} s")


def _letters_wrong(texts, rows):
    truth, heard = ("".join(side).lower() for side in (texts, (row.text or "" for row in rows)))
    return error_rate(re.sub(r"\W", "", truth), re.sub(r"\W", "", heard))


def sentences(data, scratch, speech):
    """Files of a sentence or two, joined into one recording."""
    for name in ("vctk", "de", "ja", "zh"):
        texts = rows_of(data / f"speech/{name}/metadata.csv")
        joined([data / "speech" / name / path for path in texts], scratch / f"{name}.wav")
        _, rows, _ = timed(
            input=scratch / f"{name}.wav", output=scratch / name, speech=speech | {"check": False}
        )
        in_speech = sum(_edges_in_speech(row, scratch / name) for row in rows)
        print(
            f"{len(texts)} files of {name}, joined: {_shape(rows)}; {in_speech} with an edge in speech; "
            f"{_letters_wrong(texts.values(), rows):.1%} of letters wrong",
            flush=True,
        )


def short_files(data, scratch, speech):
    """Files that share windows, in three languages that are not given."""
    (folder := scratch / "mixed").mkdir()
    texts, languages = {}, {}
    for name, language in (("vctk", "en"), ("en", "en"), ("de", "de"), ("ja", "ja")):
        for number, (path, text) in enumerate(
            rows_of(data / f"speech/{name}/metadata.csv").items()
        ):
            copy = f"{number // 4:02d}-{name}-{Path(path).name}"
            shutil.copy(data / "speech" / name / path, folder / copy)
            texts[copy], languages[copy] = text, language
    _, rows, _ = timed(input=folder, output=scratch / "out", speech=speech)
    checked = [row for row in rows if "text_match" in row.scores]
    flagged = sum("text_mismatch" in row.flags for row in checked)
    print(f"{len(texts)} files: {_shape(rows)}. {flagged} of {len(checked)} fail the check")
    for language in ("en", "de", "ja"):
        names = sorted(name for name in texts if languages[name] == language)
        of_files = [[row for row in rows if row.source == name] for name in names]
        rates = [
            _letters_wrong([texts[name]], part) for name, part in zip(names, of_files, strict=True)
        ]
        detected = sum({row.language for row in part} == {language} for part in of_files)
        print(
            f"{language}: {detected} of {len(names)} files detected, {np.mean(rates):.1%} of letters "
            f"wrong, {max(rates):.0%} in the worst file"
        )


def false_starts(data, scratch, speech):
    """Every third clip is begun twice: 0.6 to 1.5 s of it, a short pause, and then all of it."""
    chance, paths, planted = random.Random(0), [], {}
    for number, (path, text) in enumerate(lj_clips(data).items()):
        if number % 3 == 0:
            samples, rate = soundfile.read(path)
            start = samples[: int(rate * chance.uniform(0.6, 1.5))]
            start = start * np.minimum(1, np.arange(len(start))[::-1] / (rate // 50))
            path = scratch / path.name
            pause = np.zeros(int(rate * chance.uniform(0.15, 0.5)))
            soundfile.write(path, np.concatenate([start, pause, samples]), rate)
            planted[number] = len(start) / rate, words(text)[0]
        paths.append(path)
    times = joined(paths, scratch / "book.wav")
    settings = {"input": scratch / "book.wav", "output": scratch / "out", "language": "en"}
    _, rows, _ = timed(**settings, profile="vits", speech=speech)
    truth = Counter(words(" ".join(lj_clips(data).values())))
    heard = Counter(words(" ".join(row.text or "" for row in rows)))
    fates, touched = Counter(), set()
    for number, (seconds, first_word) in planted.items():
        middle = 22050 * (times[number][0] + seconds / 2)
        row = next((row for row in rows if 0 <= middle - row.start_sample < row.num_samples), None)
        touched.add(row and row.id)
        if row is None or row.doubts or row.text is None:
            fates["out of the lists"] += 1
        else:
            is_written = heard[first_word] > truth[first_word] and first_word in words(row.text)
            fates["in their text" if is_written else "MISSED"] += 1
            print(f"  At {times[number][0]:.0f} s, {first_word!r}: {row.text}")
    right = [row for row in rows if row.id not in touched]
    held_back = sum(bool(row.doubts) or row.text is None for row in right)
    print(
        f"{len(planted)} false starts: {dict(fates)}. {held_back} of {len(right)} other clips wait"
    )


def subtitles(data, scratch, _):
    for mode in ("cues", "auto"):
        settings = {"profile": "vits", "chunk": {"mode": mode}}
        result, rows, _ = timed(
            input=data / "speech/whisper-cues", output=scratch / mode, **settings
        )
        listed = (
            sum(row.duration for row in rows if not row.doubts) / result.totals["input_seconds"]
        )
        print(
            f"Whisper's subtitles, chunk.mode {mode}: {_shape(rows)}; {listed:.0%} of the audio listed"
        )


def no_speech(data, scratch, speech):
    (folder := scratch / "sounds").mkdir()
    for path in sorted(data.glob("corpus/music/*.ogg")):
        samples, rate = soundfile.read(path, frames=20 * soundfile.info(path).samplerate)
        soundfile.write(folder / f"{path.stem}.wav", samples, rate)
    soundfile.write(folder / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 80000), 16000)
    soundfile.write(folder / "silence.wav", np.zeros(80000), 16000)
    _, rows, _ = timed(input=folder, output=scratch / "none", profile="vits", speech=speech)
    texts = [(row.source, row.text) for row in rows if row.text]
    print(
        f"Music, noise and silence: {len(texts)} texts from {len(os.listdir(folder))} files {texts or ''}"
    )


def faulty_texts(texts):
    chance, vocabulary = (
        random.Random(0),
        sorted({word for text in texts for word in words(text) if len(word) > 3}),
    )

    def with_a_wrong_word(text):
        parts = text.split()
        parts[chance.randrange(len(parts))] = chance.choice(vocabulary)
        return " ".join(parts)

    return {
        "right": texts,
        "shifted": [*texts[1:], texts[0]],
        "swapped": [texts[at ^ 1] if at ^ 1 < len(texts) else texts[0] for at in range(len(texts))],
        "cut to 70%": [" ".join(text.split()[: len(text.split()) * 7 // 10]) for text in texts],
        "with one wrong word": list(map(with_a_wrong_word, texts)),
    }


def checking(data, scratch, speech):
    clips = lj_clips(data)
    for name in ("vctk", "en"):
        clips |= {
            data / "speech" / name / at: text
            for at, text in rows_of(data / f"speech/{name}/metadata.csv").items()
        }
    (folder := scratch / "english").mkdir()
    for at, path in enumerate(clips):
        shutil.copy(path, folder / f"{at:02d}{path.suffix}")
    for name, texts in faulty_texts(list(clips.values())).items():
        (folder / "metadata.csv").write_text(
            "".join(f"{at:02d}|{text}\n" for at, text in enumerate(texts)), "utf-8"
        )
        result, rows, _ = timed(
            input=folder, output=scratch / "checked", language="en", speech={"check": True}
        )
        found = [finding for finding in result.findings if finding.code == "text_mismatch"]
        errors, shifts = (
            sum(finding.severity == "error" for finding in found),
            sum("shifted" in finding.message for finding in found),
        )
        print(
            f"Texts {name}: {len(found)} of {len(rows)} named, {errors} as errors, {shifts} as shifted",
            flush=True,
        )


def _edges_in_speech(row, output):
    """Whether 20 ms at either end of a clip lie within 12 dB of its level."""
    samples, rate = soundfile.read(output / row.path)
    ends = samples[: rate // 50], samples[-rate // 50 :]
    return max(map(np.std, ends)) > np.std(samples) / 4


def _speech_kept(rows, audio):
    """The share of the loud frames that lie in clips: those of 20 ms within 25 dB of the loudest tenth."""
    kept = loud = 0
    for source in {row.source for row in rows}:
        samples, rate = soundfile.read(audio / source if audio.is_dir() else audio, always_2d=True)
        step = rate // 50
        levels = samples[: len(samples) // step * step, 0].reshape(-1, step).std(axis=1)
        is_loud = levels > np.percentile(levels, 90) * 10 ** (-25 / 20)
        loud += is_loud.sum()
        for row in (row for row in rows if row.source == source):
            start = round(row.start_sample / row.sample_rate * rate / step)
            kept += is_loud[start : start + round(row.duration * rate / step)].sum()
    return kept / loud


def _aligned(name, audio, output, usable, text, **settings):
    _, rows, seconds = timed(
        input=audio, output=output, profile="vits", chunk={"mode": "align"}, **settings
    )
    kept = sum(row.duration for row in rows) / usable
    letters = [len(re.findall(r"\w", words)) for words in ("".join(row.text for row in rows), text)]
    in_speech = sum(_edges_in_speech(row, output) for row in rows)
    at_marks = sum(not row.text[-1].isalnum() for row in rows)
    print(
        f"{name}: {len(rows)} clips, {kept:.0%} of the audio, {_speech_kept(rows, audio):.0%} of all "
        f"speech and {letters[0] / letters[1]:.0%} of the spoken text; "
        f"{in_speech} with an edge in speech, {at_marks} end at punctuation; {seconds:.0f} s",
        flush=True,
    )
    return rows


def _wrong_clips(rows, times, texts):
    """The clips whose text is not a part of that of the files that they were cut from."""

    def is_right(row):
        start = row.start_sample / row.sample_rate
        around = (
            text
            for (a, b), text in zip(times, texts, strict=True)
            if a < start + row.duration - 0.1 and b > start + 0.1
        )
        return re.sub(r"\W", "", row.text.lower()) in re.sub(r"\W", "", "".join(around).lower())

    return sum(not is_right(row) for row in rows)


def book(data, scratch, _):
    """After another voice, with three lines that are not spoken, and without one that is."""
    raw = {
        row.split("|")[0]: row.split("|")[1]
        for row in (data / "speech/lj001.csv").read_text("utf-8").splitlines()
    }
    paths = list(lj_clips(data))
    times = joined([data / "speech/en/fleurs-en-000.ogg", *paths], scratch / "book.wav")
    texts = ["", *("" if at == 12 else raw[path.stem] for at, path in enumerate(paths))]
    lines = [
        f"{text} Figure {at} shows a press of the time." if at in (5, 18, 27) else text
        for at, text in enumerate(texts)
    ]
    (scratch / "book.txt").write_text("\n".join(lines), "utf-8")
    unwritten = sum(
        end - start for (start, end), text in zip(times, texts, strict=True) if not text
    )
    usable = soundfile.info(scratch / "book.wav").duration - unwritten
    rows = _aligned("A book", scratch / "book.wav", scratch / "aligned", usable, "".join(texts))
    as_read = [text and lj_clips(data)[path] for text, path in zip(texts[1:], paths, strict=True)]
    as_read = ["", *(text.replace("etc.", "et cetera") for text in as_read)]
    print(f"  {_wrong_clips(rows, times, as_read)} clips have words from elsewhere, or not as read")


def sonnets(data, scratch, _):
    seconds = sum(soundfile.info(path).duration for path in data.glob("speech/sonnets/*.mp3"))
    text = "".join(path.read_text("utf-8") for path in data.glob("speech/sonnets/*.txt"))
    _aligned("Three sonnets", data / "speech/sonnets", scratch / "sonnets", seconds, text)


def other_books(data, scratch, speech):
    """With no language given."""
    for code in ("de", "ja"):
        texts = rows_of(data / f"speech/{code}/metadata.csv")
        times = joined([data / "speech" / code / name for name in texts], scratch / f"{code}.wav")
        (scratch / f"{code}.txt").write_text(text := "\n".join(texts.values()), "utf-8")
        options = speech | {"transcribe": False}
        rows = _aligned(
            code, scratch / f"{code}.wav", scratch / code, times[-1][1], text, speech=options
        )
        as_read = [
            re.sub(
                r"\d{4}",
                lambda year, code=code: num2words(int(year[0]), lang=code, to="year"),
                text,
            )
            for text in texts.values()
        ]
        print(
            f"  {_wrong_clips(rows, times, as_read)} clips have words from elsewhere, or not as read"
        )


PARTS = {
    each.__name__: each
    for each in (
        voice,
        sentences,
        short_files,
        false_starts,
        subtitles,
        no_speech,
        checking,
        book,
        sonnets,
        other_books,
        copies,
        voices.conversations,
        voices.single_readers,
        voices.intruders,
        voices.backgrounds,
        voices.voice_cost,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.speech")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--model", help="in place of the default speech.model")
    parser.add_argument("--keep", help="a new folder, in which the outputs are kept to listen to")
    arguments = parser.parse_args()
    if not os.environ.get("AUDIONORM_TEST_DATA"):
        parser.error("set AUDIONORM_TEST_DATA to the folder of real recordings")
    options = {"transcribe": True} | ({"model": arguments.model} if arguments.model else {})
    voices.use_a_speaker_model()
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            (folder := Path(arguments.keep or temporary, part)).mkdir(parents=True)
            PARTS[part](Path(os.environ["AUDIONORM_TEST_DATA"]), folder, options)
