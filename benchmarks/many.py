"""What the main process costs: its share of the CPU, and its memory with a million sources."""

import json
import os
import statistics
from hashlib import sha256, sha512

from benchmarks.measure import AUDIONORM, cached, cpu_seconds, emptied, measure
from benchmarks.scale import normalize, say, tiny_files
from benchmarks.workloads import WORKLOADS, build

SHORT_CLIPS_FOR_VITS = (
    "--profile=vits",
    "--set=trainer={hop_length: 4, segment_size: 256}",
    "--set=layout=hashed",
    "--set=ignore=[text_rate]",
)
"""With so short a hop, VITS takes clips of 800 samples. Their texts are far too long for them."""

_COLUMNS = "client_id", "path", "sentence_id", "sentence", "up_votes", "down_votes", "locale"
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def parent(scratch, audio):
    build(WORKLOADS["wav"], folder := scratch / "wav", audio)

    def cpu_of(given):
        return cpu_seconds("normalize", "-i", given, "-o", emptied(scratch / "output"))

    rounds = [(cpu_of(folder / "0000.wav")[0], *cpu_of(cached(folder))) for _ in range(5)]
    share = statistics.median(
        (parent_seconds - start) / (parent_seconds + workers)
        for start, parent_seconds, workers in rounds
    )
    per_source = (
        statistics.median(parent_seconds - start for start, parent_seconds, _ in rounds)
        / WORKLOADS["wav"].files
    )
    figure = f"{share:.1%} of all, {1000 * per_source:.2f} ms a source, target 4%"
    say("the parent's CPU time on wav, less start-up", figure, share < 0.04)


def common_voice(folder, count):
    """As that corpus comes: all audio in one folder, and lists with rows of about 300 bytes."""
    if not (folder / "done").exists():
        tiny = tiny_files(folder.with_name(f"tiny{count}"), count)
        (emptied(folder) / "clips").mkdir()
        lists = {name: (folder / f"{name}.tsv").open("w") for name in ("train", "dev", "test")}
        for file in lists.values():
            print(*_COLUMNS, sep="\t", file=file)
        for index in range(count):
            name, speaker = f"common_voice_en_{index}.wav", index // 50
            os.link(tiny / f"{index // 1000:03d}/{index}.wav", folder / "clips" / name)
            client, sentence = (
                sha512(b"%d" % speaker).hexdigest(),
                sha256(b"%d" % index).hexdigest(),
            )
            text = (
                f"These are the words of one more short clip, {sentence[:6].translate(_LETTERS)}."
            )
            file = lists[{0: "dev", 1: "test"}.get(speaker % 200, "train")]
            print(client, name, sentence, text, 2, 0, "en", sep="\t", file=file)
        for file in lists.values():
            file.close()
        (folder / "done").touch()
    return folder


def _each_command(scratch, count):
    """The shard runs on the finished output, so that `merge` can be timed without decoding twice."""
    folder, output = common_voice(scratch / f"corpus{count}", count), emptied(scratch / "output")
    run = normalize(folder, output, *SHORT_CLIPS_FOR_VITS)
    yield "normalize", measure(run)
    totals = json.loads((output / "dataset.json").read_text())["totals"]
    if (totals["clips"], totals["speakers"]) != (count, count // 50):
        raise RuntimeError(f"{folder} gave {totals}")
    yield "verify", measure([*AUDIONORM, "verify", output])
    yield (
        "export",
        measure([*AUDIONORM, "export", output, "--format", "nemo", "--to", output / "nemo"]),
    )
    measure([*run, "--shard", "0/1"])
    yield "merge", measure([*AUDIONORM, "merge", output])
    yield "audit", measure([*AUDIONORM, "audit", folder])


def million(scratch, _):
    small = dict(_each_command(scratch, 100_000))
    for name, large in _each_command(scratch, 1_000_000):
        before, now = small[name].seconds / 100, large.seconds / 1000
        figure = f"{before:.3f} and {now:.3f} ms a source, "
        figure += f"{small[name].megabytes:.0f} and {large.megabytes:.0f} MB"
        say(
            f"{name}, of 100,000 and of a million",
            figure,
            now < 1.2 * before and large.megabytes < 500,
        )


PARTS = {part.__name__: part for part in (parent, million)}
