"""A command in wav.scp is read for the file that it names, and is never run."""

from pathlib import Path

import pytest

from audionorm.metadata.lists.commands import file_of_command
from tests.imitations import append
from tests.kit import fill, manifest, sources


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("/k/tools/sph2pipe -f wav -p -c 2 /d/a.sph", ("/d/a.sph", 1)),
        ("sox '/d/a b.flac' -t wav -r 16000 -b 16 - remix 1", ("/d/a b.flac", 0)),
        ("sox -t flac /d/a.flac -t wav - rate 8k", ("/d/a.flac", None)),
        ("flac -cds /d/a.flac", ("/d/a.flac", None)),
        ("ffmpeg -v 8 -i /d/a.mp3 -ar 16000 -ac 1 -f wav - 2>/dev/null", ("/d/a.mp3", None)),
        ("sox /d/a.wav -t wav - speed 1.1", None),
        ("sox /d/a.wav -t wav - trim 0 3", None),
        ("sox -m /d/a.wav /d/b.wav -t wav -", None),
        ("ffmpeg -ss 3 -i /d/a.mp3 -f wav -", None),
        ("sph2pipe -f wav -c 1 /d/a.sph | sox -t wav - -r 8000 -t wav -", ("/d/a.sph", 0)),
        ("cat /d/a.wav | sox - -t wav - speed 0.9", None),
        ("sox $(ls) -t wav -", None),
        ("python make.py /d/a.wav", None),
        ("sox 'open", None),
    ],
)
def test_only_a_plain_conversion_names_its_file(command, wanted):
    if wanted:
        assert file_of_command(command) == wanted
    else:
        with pytest.raises(ValueError, match=r"command|quotation"):
            file_of_command(command)


def test_a_command_is_reported_and_never_run(raw, out, run):
    first, second = fill(raw, 2)
    append(raw / "wav.scp", f"a {first}", f"b touch {raw}/ran; cat {second} |")
    append(raw / "text", "a one", "b two", "c three")
    result = run()
    assert [(Path(f.path).name, f.line) for f in result.findings if f.code == "bad_row"] == [
        ("text", 3),
        ("wav.scp", 2),
    ]
    assert [row["text"] for row in manifest(out)] == ["one"]
    assert not (raw / "ran").exists()
    assert sources(out)["f001.wav"]["reason"] == "unlisted"
