"""`make test-trainers`: transformers trains Whisper, a CTC model and a classifier on our output.

Its example scripts are not on PyPI, so this does what they do, with the flags that audionorm prints.
The models are tiny and untrained. Whisper's tokenizer is downloaded.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import datasets
import numpy as np
import soundfile
import soxr
import torch
import transformers
from transformers.models.whisper.tokenization_whisper import LANGUAGES

import audionorm
from audionorm.targets import TrainerClip, check_clip, load_settings
from audionorm.targets.trainers import whisper as whisper_target

WHISPER = "openai/whisper-tiny"
RATE = 16000
THINGS = "apples bridges candles dragons engines forests gardens harbours islands jackets".split()  # noqa: SIM905
CUES = [
    *(f"“We didn't see the {thing},” said Zoë, and went home." for thing in THINGS),
    "<i>Nobody asked for the well-known kettles.</i>",
]
CORPUS = [f"THE OLD {thing.upper()} WERE SOLD AT NOON" for thing in THINGS[:6]]
SMALL_WAV2VEC2 = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "conv_dim": (16,) * 7,
}
SMALL_WHISPER = {
    "d_model": 24,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
}


def say(text, voice="en-us"):
    subprocess.run(["espeak-ng", "-m", "-v", voice, "-w", "said.wav", text], check=True)
    samples, rate = soundfile.read("said.wav")
    return soxr.resample(samples, rate, RATE)


def make_input():
    """A stereo MP3 with subtitles as Windows saves them, a small LibriSpeech, and two classes."""
    pieces, cues = [], []
    for number, text in enumerate(CUES, 1):
        start = sum(map(len, pieces)) / RATE + 0.5
        pieces += [np.zeros(RATE // 2), say(text)]
        times = (f"00:00:{time:06.3f}" for time in (start, sum(map(len, pieces)) / RATE))
        cues.append(f"{number}\r\n{' --> '.join(times).replace('.', ',')}\r\n{text}\r\n\r\n")
    talk = soxr.resample(np.concatenate([*pieces, np.zeros(RATE)]), RATE, 44100)
    Path("talks").mkdir()
    soundfile.write("talks/A talk.mp3", np.stack([talk, talk], 1), 44100)
    Path("talks/A talk.en.srt").write_bytes("".join(cues).encode("utf-8-sig"))
    Path("talks/empty.wav").touch()

    for index, text in enumerate(CORPUS):
        subset, reader = ("train-clean-100", 19) if index < 4 else ("dev-clean", 84)
        folder = Path(f"LibriSpeech/{subset}/{reader}/1")
        folder.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{reader}-1-{index:04d}.flac", say(text.lower()), RATE)
        with open(folder / f"{reader}-1.trans.txt", "a") as transcripts:
            transcripts.write(f"{reader}-1-{index:04d} {text}\n")

    for label, voice in (("low", "en-us"), ("high voice", "en-us+f3")):
        Path("classes", label).mkdir(parents=True)
        for index, thing in enumerate(THINGS):
            name = f"classes/{label}/test {index}.{('wav', 'ogg')[index % 2]}"
            soundfile.write(name, say(f"Some {thing}.", voice), RATE)


def prepare(profile, **settings):
    result = audionorm.normalize(
        input=["talks", "LibriSpeech"],
        output=f"my {profile}",
        profile=profile,
        language="en",
        max_failed=0.2,
        **settings,
    )
    assert result.exit_code == 0, result.findings
    return result


def flags_of(result):
    words = shlex.split(result.next_steps[-1])[2:]
    return dict(zip(words[::2], words[1::2], strict=False))


def load_rows(flags):
    """The rows of both splits that the scripts keep."""
    names = flags["--train_split_name"], flags["--eval_split_name"]
    splits = [datasets.load_dataset(flags["--dataset_name"], split=name) for name in names]
    rows = [(row["audio"]["array"], row["text"]) for split in splits for row in split]
    rows = [row for row in rows if len(row[0]) < float(flags["--max_duration_in_seconds"]) * RATE]
    assert len(rows) == len(audionorm.read_manifest(Path(flags["--dataset_name"]).parent))
    words = " ".join(text for _, text in rows).lower()
    heard = {thing: words.count(thing) for thing in [*THINGS, "kettles"]}
    assert heard == dict.fromkeys(heard, 1) | dict.fromkeys(THINGS[: len(CORPUS)], 2), heard
    return rows


def train(name, model, batches):
    optimizer, losses = torch.optim.AdamW(model.train().parameters()), []
    for batch in batches:
        loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    assert np.isfinite(losses).all(), losses
    print(
        f"{name}: a step on each of {len(losses)} rows, losses {min(losses):.1f} to {max(losses):.1f}"
    )


def takes(profile, text, samples=30 * RATE, **trainer):
    target = load_settings({"profile": profile, "trainer": trainer}).target
    return not list(
        check_clip(target, TrainerClip(sample_rate=RATE, num_samples=samples, text=text))
    )


def whisper(timestamps):
    options = {"checkpoint": WHISPER, "timestamps": timestamps}
    flags = flags_of(prepare("whisper", trainer=options))
    processor = transformers.WhisperProcessor.from_pretrained(
        WHISPER, predict_timestamps=timestamps
    )
    tokenizer = processor.tokenizer
    tokenizer.set_prefix_tokens(language=flags["--language"], task="transcribe")
    rows = load_rows(flags)
    assert 25 * RATE < max(len(samples) for samples, _ in rows) <= 30 * RATE

    def batches():
        for samples, text in rows:
            labels = tokenizer(text).input_ids
            assert sum(
                label > tokenizer.convert_tokens_to_ids("<|notimestamps|>") for label in labels
            ) == text.count("<|")
            assert ("<|" in text) == timestamps
            features = processor.feature_extractor(samples, sampling_rate=RATE, return_tensors="pt")
            yield {**features, "labels": torch.tensor([labels[1:]])}

    config = transformers.WhisperConfig.from_pretrained(WHISPER, **SMALL_WHISPER)
    name = "whisper with timestamps" if timestamps else "whisper"
    train(name, transformers.WhisperForConditionalGeneration(config), batches())

    assert set(whisper_target.LANGUAGES.split()) == set(LANGUAGES)
    for letters in range(430, 450):
        text = " ".join(["అ", *["a"] * letters])
        listed = f"<|0.00|> {text}<|9.00|>" if timestamps else text
        assert takes("whisper", text, **options) == (len(tokenizer(listed).input_ids) <= 448)


def ctc(case):
    flags = flags_of(prepare("ctc", text={"case": case}))
    tokenizer = transformers.AutoTokenizer.from_pretrained(flags["--tokenizer_name_or_path"])
    config = transformers.Wav2Vec2Config(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        ctc_loss_reduction="mean",
        **SMALL_WAV2VEC2,
    )
    model = transformers.Wav2Vec2ForCTC(config)

    def batch(samples, text):
        labels = tokenizer(f"{text.lower()} ").input_ids
        assert tokenizer.unk_token_id not in labels, text
        return {"input_values": torch.tensor(samples)[None], "labels": torch.tensor([labels])}

    train(f"ctc in {case} case", model, (batch(*row) for row in load_rows(flags)))

    shortest = np.random.default_rng(0).normal(size=3280).astype(np.float32)
    for text in ("abcdefghi", "abcdefghij", "aabcdefg", "aabbcdef"):
        assert takes("ctc", text, len(shortest)) == bool(
            model(**batch(shortest, text)).loss.isfinite()
        ), text


def classification():
    audionorm.normalize(input="classes", output="my classes", profile="classification")
    flags = flags_of(audionorm.export("my classes", format="huggingface", to="exported"))
    splits = datasets.load_dataset(flags["--dataset_name"])
    names = splits["train"].features["label"].names
    rows = [*splits["train"], *splits["validation"]]
    labels = {row.id: row.source.partition("/")[0] for row in audionorm.read_manifest("my classes")}
    assert {row["id"]: names[row["label"]] for row in rows} == labels
    assert len(rows) == 2 * len(THINGS)
    config = transformers.Wav2Vec2Config(num_labels=len(names), **SMALL_WAV2VEC2)
    batches = (
        {
            "input_values": torch.tensor(row["audio"]["array"])[None],
            "labels": torch.tensor([row["label"]]),
        }
        for row in rows
    )
    train("classification", transformers.Wav2Vec2ForSequenceClassification(config), batches)


def main(folder):
    os.chdir(folder)
    datasets.config.HF_DATASETS_CACHE = Path("cache").absolute()
    datasets.disable_progress_bars()
    make_input()
    for timestamps in (False, True):  # The second load must not come from the cache of the first.
        whisper(timestamps)
    for case in ("lower", "upper"):
        ctc(case)
    classification()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
