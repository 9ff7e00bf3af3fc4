"""Our rows beside those of Lhotse's own recipes, and the manifests that Lhotse itself writes."""

from pathlib import Path

import numpy as np
import pytest

from audionorm.core.languages import language_code
from tests import imitations
from tests.kit import clips, found, manifest, noise, write

pytestmark = pytest.mark.full

RECIPES = {
    "librispeech": lambda recipes, folder: recipes.prepare_librispeech(folder),
    "libritts": lambda recipes, folder: recipes.prepare_libritts(
        folder, ["train-clean-100", "dev-clean", "test-clean"]
    ),
    "vctk": lambda recipes, folder: {"train": recipes.prepare_vctk(folder)},
    "mls": lambda recipes, folder: recipes.prepare_mls(folder, opus=False)["polish"],
    "aishell1": lambda recipes, folder: recipes.prepare_aishell(folder.parent),
    "aishell3": lambda recipes, folder: recipes.prepare_aishell3(folder),
}


@pytest.mark.parametrize("name", RECIPES)
def test_a_corpus_gives_the_rows_of_its_recipe(name, out, run):
    from lhotse import SupervisionSegment, recipes

    folder, _ = imitations.build(name)
    theirs = [
        (
            said.recording_id,
            said.text,
            said.speaker,
            part.split("-")[0].replace("dev", "val"),
            said.duration,
            language_code(said.language),
            said.gender,
        )
        for part, manifests in RECIPES[name](recipes, folder).items()
        for kind in manifests.values()  # The recipe for AISHELL-3 returns the two under each other's key.
        for said in kind
        if isinstance(said, SupervisionSegment)
    ]
    run(input=folder, text={"replace": [[" ", ""]] if name == "aishell1" else []})
    ours = [
        (
            Path(row["source"]).stem,
            row["text"],
            row["speaker"],
            row["split"],
            row["duration"],
            row["language"],
            row["extra"].get("gender") if name != "librispeech" else None,
        )
        for row in manifest(out)
    ]
    assert sorted(ours) == sorted(theirs) != []


@pytest.mark.parametrize("kind", ["cuts", "windows", "supervisions", "kaldi"])
def test_its_manifests_give_the_samples_that_it_loads(kind, raw, out, run):
    import lhotse

    recording = lhotse.Recording.from_file(write(raw / "call.wav", noise(64000, channels=2)))
    said = [
        lhotse.SupervisionSegment(
            f"s{index}",
            "call",
            start,
            0.75,
            channel,
            text=f"line {index}",
            speaker="ab"[channel],
            custom={"mood": index},
        )
        for index, (start, channel) in enumerate([(0.25, 0), (0.5, 1), (2.125, 1)])
    ]
    recordings, supervisions = lhotse.RecordingSet([recording]), lhotse.SupervisionSet(said)
    cuts = lhotse.CutSet.from_manifests(recordings, supervisions)
    if kind == "supervisions":
        recordings.to_file(raw / "x_recordings_all.jsonl.gz")
        supervisions.to_file(raw / "x_supervisions_all.jsonl.gz")
    elif kind == "kaldi":
        lhotse.kaldi.export_to_kaldi(recordings, supervisions, raw / "data")
    else:
        made = (
            cuts.trim_to_supervisions(keep_overlapping=False)
            if kind == "cuts"
            else cuts.cut_into_windows(2)
        )
        made.to_file(raw / "cuts.jsonl.gz")
    assert found(run(), "bad_row") == []
    assert [(row["text"], row["speaker"]) for row in manifest(out)] == [
        (segment.text, segment.speaker) for segment in said
    ]
    for segment, samples in zip(said, clips(out), strict=True):
        theirs = recording.load_audio(segment.channel, segment.start, segment.duration)[0]
        assert np.array_equal(samples, np.rint(theirs * 32768))


def test_a_cut_that_is_not_its_file_is_reported(raw, out, run):
    import lhotse

    cut = lhotse.Recording.from_file(write(raw / "a.wav", noise(16000))).to_cut()
    cut.supervisions = [lhotse.SupervisionSegment("s", "a", 0.25, 0.5, text="as it is")]
    lhotse.CutSet([cut, cut.perturb_speed(1.1), cut.pad(2)]).to_file(raw / "cuts.jsonl")
    assert [finding.line for finding in run().findings if finding.code == "bad_row"] == [2, 3]
    assert [(row["start_sample"], row["num_samples"]) for row in manifest(out)] == [(4000, 8000)]
