"""MusicGen: facebookresearch/audiocraft. It crops each file itself, and reads its tags from beside it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from audionorm.core.files import read_if_there
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, some
from audionorm.core.ids import split_extension
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.targets.commands import lists_folder
from audionorm.targets.lists import Files, Lists, ListSample, Match, json_format
from audionorm.targets.lists.json_rows import json_object
from audionorm.targets.rules import ListRule
from audionorm.targets.shared_rules import TRUE_DURATION
from audionorm.targets.stats import DatasetStats, median_of
from audionorm.targets.target import Target
from audionorm.targets.trainers.captions import CAPTIONED, by_split, description, tags_of
from audionorm.targets.traits import Checked, Links, Loader, Recognition, Sidecar

_RATE = 32000
_SEGMENT_SECONDS = 30
_FORMAT = json_format({key: key for key in ("path", "duration", "sample_rate")}, takes_bom=True)
_KEYS = ("title", "artist", "key", "bpm", "genre", "moods", "name", "instrument", "description")
_STEREO = (
    "channels=2",
    "interleave_stereo_codebooks.use=True",
    "transformer_lm.n_q=8",
    "codebooks_pattern.delay.delays=[0,0,1,1,2,2,3,3]",
)


def _music_info(target: Target, row: ClipRow) -> str:
    """It trains on `description`, and at times adds the tags to that."""
    tags = {
        kind: words if kind in ("moods", "keywords") else ", ".join(words)
        for kind, words in tags_of(row).items()
    }
    described = {"name": row.id, "description": row.caption or description(row) or None}
    credited = {key: str(row.extra[key]) for key in ("title", "artist") if row.extra.get(key)}
    return json.dumps(dict.fromkeys(_KEYS) | credited | tags | described)


def _has_music_info(target: Target, rows: Sequence[Segment]) -> Iterator[Finding]:
    for row in rows:
        path = split_extension(row.audio)[0] + ".json"
        if (content := read_if_there(path)) is None:
            message = "It has no .json beside it, so MusicGen silently learns it with no caption."
            yield error("no_labels", row.audio, message, f"Write one, with {', '.join(_KEYS)}.")
        elif lacking := [
            key for key in _KEYS if key not in (json_object(content.decode(errors="replace")) or {})
        ]:
            message = f"It is no JSON object with {some(lacking, 9)}. MusicGen stops."
            yield error(
                "bad_row", path, message, "Give it each of these keys. A value may be null."
            )


def _config_file(target: Target, stats: DatasetStats) -> Files:
    folder = lists_folder(target, stats)
    held_out = f"{folder}/{'val' if stats.splits['val'] else 'train'}"
    source = {
        "max_sample_rate": max(_RATE, target.config.output_rate),
        "max_channels": 2,
        "train": f"{folder}/train",
    }
    source |= dict.fromkeys(("valid", "evaluate", "generate"), held_out)
    lines = (f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in source.items())
    return {"dset.yaml": ["# @package __global__", "datasource:", *lines]}


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    is_stereo = target.channels == 2
    # It pads shorter files.
    seconds = min(_SEGMENT_SECONDS, max(1, median_of(stats.lengths) // 10))
    values = {
        "solver": "musicgen/musicgen_base_32khz",
        "dset": f"audio/{stats.name}",
        "model/lm/model_scale": "medium",
        "continue_from": f"//pretrained/facebook/musicgen-{'stereo-' if is_stereo else ''}medium",
        "conditioner": "text2music",
        "dataset.batch_size": target.trainer.batch_size,
        "dataset.segment_duration": seconds,
    }
    words = [f"{key}={value}" for key, value in values.items() if value]
    return [
        f"Copy {lists_folder(target, stats)}/dset.yaml to config/dset/audio/{stats.name}.yaml in its "
        "folder. Then run:",
        command("dora", "run", *words, *(_STEREO if is_stereo else ())),
    ]


def _match_list(sample: ListSample) -> Match:
    is_its_own = sample.name == "data.jsonl" and sample.has_keys(*_FORMAT.header)
    return Match.SURE if is_its_own else sample.match_formats([_FORMAT])


TARGET = replace(
    CAPTIONED,
    title="MusicGen",
    checked=Checked("facebookresearch/audiocraft", "896ec7c", ran="Its loader"),
    other_names=("audiocraft",),
    defaults={"sample_rate": _RATE, "trainer.batch_size": 4},
    starter=f"{CAPTIONED.starter}# channels: stereo        # for its stereo models\n",
    loader=Loader(converts_audio=True, takes_stereo=True),
    lists=Lists(
        name="{split}/data.jsonl", formats=[_FORMAT], reads_val=True, other_files=_config_file
    ),
    links=Links("audio", by_split, sidecar=Sidecar(".json", _music_info)),
    rules=(*CAPTIONED.rules, TRUE_DURATION, ListRule(_has_music_info)),
    commands=_commands,
    recognition=Recognition(match_list=_match_list),
)
