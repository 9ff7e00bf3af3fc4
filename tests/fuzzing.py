"""Mutate good files, and feed them to our own parsers: python -m tests.fuzzing SECONDS [SEED]

A parser may accept its input or refuse it with our own error. Anything else, or taking more than
a few seconds, is a fault, and the input is left on disk.
"""

import datetime
import faulthandler
import json
import random
import shutil
import sys
import tempfile
import time
import zipfile
from contextlib import chdir
from functools import partial
from pathlib import Path

from audionorm.audio.containers.flac_frames import FlacFrames
from audionorm.audio.probing import probe, probe_container
from audionorm.audio.stream import DecodeOptions
from audionorm.core.config.schema import Cues
from audionorm.core.errors import ConfigError, DecodeError
from audionorm.core.records import AudioRef, Segment
from audionorm.inputs import InputFileSystem, search_input
from audionorm.metadata.epub import read_epub
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import PathMatcher
from audionorm.metadata.scores import read_scores
from audionorm.metadata.timed.formats import read_recording_file
from audionorm.targets import TARGETS
from audionorm.targets.settings import load_settings, starter_config
from tests import kit
from tests.inputs.packing import archive_seeds
from tests.metadata import test_annotation_tools as tools
from tests.metadata import test_books, test_toolkit_lists, test_workbooks
from tests.metadata.described import describe
from tests.metadata.test_list_formats import PLAIN
from tests.metadata.test_subtitles import SUBTITLES
from tests.metadata.test_transcripts import FORMATS

PATIENCE_SECONDS = 20
VITS = load_settings({"profile": "vits"}).target
BINARY_PIECES = "00 ffffffff ffffff7f 00000000 01000000 fffe fffb90"
PIECES = [
    *map(bytes.fromhex, BINARY_PIECES.split()),
    *(b"\n", b"\t", b": ", b"- ", b"&a ", b"9" * 30),
    *rb"""OggS data ID3 TAG " ' | , [ { } *a !! \ \ud800 null -1 0 1e999 . ~ --> <""".split(),
]

CUT = {
    "start": 0.5,
    "duration": 1,
    "channel": 0,
    "supervisions": [{"start": 0, "duration": 1, "text": "a"}],
    "recording": {
        "id": "a",
        "duration": 2,
        "sources": [{"type": "command", "channels": [0], "source": "flac -c a"}],
    },
}
TIMED_LISTS = {
    "stm": ";; x\na A ann 0.5 1.5 <o,f0,male> we go\na B bo 1 2 or stay\n",
    "csv": "File,Channel,Start (s),End (s),Text\na.wav,A,0:01.5,2,We go.\n",
    "jsonl": json.dumps(CUT),
    "lhotse": json.dumps([CUT], indent=1),
    "rttm": test_toolkit_lists.rttm((0, 3, "ann"), (2.5, 5, "bo"), (4, 7, "ann")),
    "sphinx": "<s> WE(2) ++UM++ GO </s> (a01)\nOR <COMMA> STAY (a02)\n",
    "baker": "a01\t今天#2下雨#4。\n\tjin1 tian1 xia4 yu3\n",
    "fairseq": "/data\na01.wav\t16000\na02.wav\t8000\n",
    "raven": tools.RAVEN_FILES,
    **{f"studio.{name}": text for name, text in tools.EXPORTS.items()},
}
TABLES = {
    "flags.csv": "Takes,,,\nfile,cat,dog,owl\n-,-,-,-\na.wav,0,1,0\nb2.wav,1.0,0,0\nTotal,1,1,0\n",
    "captions.csv": "file;caption_1;tags;fold\na.wav;A dog barks.;['dog', 'rain'];1\n",
    "ms.csv": "Start (ms),End (ms),Speaker,Text\n500,1.500,Ann,We go.\n",
    "events.tsv": "a.wav\t0.5\t1.5\tdog\nb2.wav\t1.5\t2.5\tcat\nb2.wav\t2.5\t3.5\tdog\n",
    "columns.json": '```json\n{"file": ["a.wav", "b2.wav"], "text": ["We go.", "Or stay."]}\n```',
    "groups.json": '{"test": [["a.wav", "We go."]], "train": {"b2": {"to": [{"text": "Stay."}]}}}',
    "events.json": '{"caption": "It rains.", "events": [{"start": 0, "end": 1, "label": "rain"}]}',
    "keys.yaml": "text: We go.\nspeaker: Ann\n",
}
SCORES = "id,mos\na-0123abcd-000000000-000001000-0123abcd,3.5\n"
TIMINGS = {
    "eaf": tools.INTERLINEAR,
    "elan": "tx\tAnn\t00:00:00.500\t500\t00:00:03.000\t3000\tWe go.\nft\t\t1\t2\tOr stay.\n",
    "tiers": "Begin Time - msec\tEnd Time - msec\ttx@Ann\tft@Ann\n500\t3000\tWe go.\tOr stay.\n",
    "raven": f"{tools.RAVEN_HEADER}\n1\tSpectrogram 1\t1\t0.5\t2\t150\tWOTH\n",
    "lab": "0.0\t1.5\tC:maj\n1.5\t3.0\tA:min\n",
    "txt": "0.5\t1.5\tANN: we go\n2.0\t3.0\tor stay\n",
    "tsv": "start\tend\ttext\n500\t1500\twe go\n",
    "json": json.dumps(
        {"segments": [{"start": 0.5, "end": 1, "text": "[a] b", "words": [{"speaker": 0}]}]}
    ),
    "textgrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n<exists>\n1\n'
    '"IntervalTier"\n"ann"\n0\n2\n2\n0\n1\n"we go"\n1\n2\n"or stay"\n',
}


def container(path):
    with open(path, "rb") as file:
        container = probe_container(file, path.stat().st_size)
        if container.name == "flac" and container.header_length_exact:
            frames = FlacFrames(file, *container.parts[0])
            for sample in (0, frames.frames // 2):
                list(frames.packets(sample))
    if container.pcm:  # Plain samples are read by our own code too.
        with probe(AudioRef(path=str(path)), DecodeOptions(salvage=True)) as stream:
            while stream.read() is not None:
                pass


def transcript(path):
    for row in open_list(ListFile(path=str(path), encoding="cp1252")).rows:
        if isinstance(row, Segment):
            PathMatcher(["/d/a.wav", "/e/a.wav"]).find(row.audio, row.file)
    VITS.read_list(str(path))


def subtitles(path):
    read_recording_file(InputFileSystem(), str(path), "utf-8", Cues())


def search(name, path):
    """Let the search meet the file under a name, beside some audio."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, chdir(folder):
        audio = dict.fromkeys(["a.wav", "a01.wav", "b2.wav", "talk.wav", "dusk.wav"], "")
        describe(audio | {name: path.read_bytes()})


def search_seeds():
    """Each text as a list that may have any name, and as a file about one recording."""
    for kind, text in (TIMED_LISTS | TIMINGS | TABLES).items():
        suffix = kind.rpartition(".")[2]
        yield partial(search, f"found.{suffix}"), suffix, text.encode()
        yield partial(search, f"talk.{suffix}"), suffix, text.encode()
    for suffix, data in archive_seeds():
        if suffix in ("parquet", "arrow"):
            yield partial(search, f"rows.{suffix}"), suffix, data


def scores(path):
    read_scores(ListFile(path=str(path)))


def workbook(path):
    list(open_list(ListFile(path=str(path))).rows)


def book(path):
    read_epub(InputFileSystem(), str(path))


def in_zip(parser, parts, name, path):
    """Give a parser a document, one of whose parts is the file. A checksum guards the others."""
    parser(test_books.write_epub(path.with_suffix(".zip"), parts | {name: path.read_bytes()}))


def document_seeds(folder):
    rows = [["file", "start", "end", "text"], ["a.wav", 0.5, datetime.time(0, 0, 2), "We go."]]
    rows.append(["b.wav", 1, 2, datetime.date(2024, 3, 4)])
    ods_content = test_workbooks.ods_content(test_workbooks.ODS_ROWS)
    documents = [
        (workbook, test_workbooks.write_xlsx(folder / "a.xlsx", train=rows, test=rows)),
        (workbook, test_workbooks.write_ods(folder / "a.ods", ods_content)),
        (book, test_books.write_epub(folder / "a.epub", test_books.PARTS)),
    ]
    for parser, path in documents:
        yield parser, "bin", path.read_bytes()
        with zipfile.ZipFile(path) as package:
            parts = {name: package.read(name) for name in package.namelist()}
        for name, data in parts.items():
            if "theme" not in name and "docProps" not in name:
                yield partial(in_zip, parser, parts, name), "xml", data


def archive(path):
    with InputFileSystem() as fs:
        for file, _ in search_input(fs, str(path)):
            if not file.fault:
                fs.tree.read_start(file, 1000)


def trainer_json(path):
    load_settings({"profile": "vits", "trainer": {"config": path}})


def seeds(folder):
    """(parser, suffix, good content)."""
    sound = kit.noise(3000, channels=2)
    kinds = dict.fromkeys(["RF64", "FLAC", "MP3", "OGG", "AIFF", "AU", "CAF", "W64", "NIST"])
    kinds |= {"WAV": "PCM_24", "WAVEX": "FLOAT"}
    paths = [kit.write(folder / kind, sound, subtype=kinds[kind], format=kind) for kind in kinds]
    paths.append(kit.write(folder / "frames.flac", kit.noise(40_000, channels=2)))
    if shutil.which("ffmpeg"):
        more = [folder / f"a.{suffix}" for suffix in ("m4a", "mka", "wma", "avi", "opus")]
        kit.ffmpeg("-i", paths[0], *more)
        paths += more
    configs = [
        *(path.read_text() for path in sorted(kit.ROOT.glob("configs/*"))),
        *map(starter_config, TARGETS),
    ]
    data = {"sampling_rate": 22050, "hop_length": 256}
    fork = json.dumps(
        {"train": {"batch_size": 4}, "data": data, "speakers": {"a": 0}, "symbols": ["a"]}
    )
    return [
        *((container, "bin", path.read_bytes()) for path in paths),
        *((transcript, "txt", text.encode()) for text, _ in FORMATS.values()),
        *((transcript, "txt", text.encode()) for text in PLAIN.values()),
        *((transcript, kind, text.encode()) for kind, text in TIMED_LISTS.items()),
        *((subtitles, kind, text.encode()) for kind, text in (SUBTITLES | TIMINGS).items()),
        *((load_settings, "yaml", text.encode()) for text in configs),
        *search_seeds(),
        (scores, "csv", SCORES.encode()),
        *document_seeds(folder),
        *((archive, suffix, data) for suffix, data in archive_seeds()),
        (trainer_json, "json", fork.encode()),
    ]


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        offset = chance.randrange(min(len(data), chance.choice([64, 256, len(data)])) + 1)
        piece = chance.choice(
            [
                chance.choice(PIECES),
                chance.randbytes(1),
                data[chance.randrange(len(data) + 1) :][:40],
            ]
        )
        match chance.randrange(10):
            case 0:
                del data[offset:]
            case 1:
                del data[offset : offset + chance.randrange(1, 30)]
            case 2:
                data[offset:offset] = piece * chance.choice([2, 50, 2000])
            case 3 | 4:
                data[offset:offset] = piece
            case _:
                data[offset : offset + len(piece)] = piece
    return data


def fuzz(folder, seed, keep_going):
    """Returns how many inputs were tried, and how many of them were refused."""
    chance = random.Random(seed)
    cases = seeds(folder)
    tried = refused = 0
    while keep_going(tried):
        tried += 1
        parser, suffix, data = chance.choice(cases)
        path = folder / f"input.{suffix}"
        path.write_bytes(mutated(data, chance))
        try:
            parser(path)
        except (ConfigError, DecodeError):
            refused += 1
    return tried, refused


if __name__ == "__main__":
    deadline = time.monotonic() + float(sys.argv[1])
    seed = int(sys.argv[2]) if sys.argv[2:] else int(time.time())
    folder = Path(tempfile.mkdtemp(prefix="audionorm-fuzz-"))
    print(f"Seed {seed}. The latest input is in {folder}.", flush=True)

    def watched(_):
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
        return time.monotonic() < deadline

    print("{:,} inputs, {:,} refused, no fault.".format(*fuzz(folder, seed, watched)))
    shutil.rmtree(folder)
