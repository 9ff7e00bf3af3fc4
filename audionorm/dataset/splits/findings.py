"""What there is to say about a split. Most findings follow from the split alone, so reruns repeat them."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping

from audionorm.core.config.schema import Split
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.dataset.splits.groups import BY_PLACE, Candidate, Share, group_label
from audionorm.targets import Settings, Target

Moves = Mapping[tuple[str, str], int]
"""How many clips have gone from one split to another."""


def check_draw(
    candidates: Iterable[Candidate],
    held_out: Mapping[str, str],
    options: Split,
    target: Target,
    min_val: int,
    path: str,
) -> Iterator[Finding]:
    """The findings for a split that is empty or far too large, and for sources on both sides."""
    if not (options.val or options.test or min_val):
        return
    assigned, drawn = Counter[str](), Table(str)
    for candidate in candidates:
        clip = candidate.clip
        if not target.is_listed(clip):
            continue
        if clip.split:
            assigned[held_out.get(clip.id, "train")] += 1
        else:
            drawn.add(clip.group, held_out.get(clip.id, "train"))
    totals, largest, divided = Counter[str](), Counter[str](), 0
    for _, splits in drawn.groups():
        clips_by_split = Counter(splits)
        totals.update(clips_by_split)
        if len(clips_by_split) == 1:
            largest |= clips_by_split
        elif "train" in clips_by_split:
            divided += 1

    total = assigned.total() + totals.total()
    for split, amount in (("val", options.val), ("test", options.test)):
        share = Share.asked(split, amount, total, min_val)._replace(
            assigned=assigned[split], drawn=totals[split], largest_group=largest[split]
        )
        if share.wanted and share.is_uneven and options.by in ("source", "auto"):
            yield _uneven(share, total, path)
        elif share.least and total > 1 and not share.clips:
            yield _empty(split, options, path)
    if divided and options.by == "source":
        message = (
            "There are too few sources to split by, so clips were split: "
            f"{count(divided, 'source')} in training also in validation or test."
        )
        yield warning("leakage", path, message, "Add sources, or set split.by: auto to accept it.")


def _uneven(share: Share, total: int, path: str) -> Finding:
    message = (
        f"The {share.split} split has {share.clips} of {count(total, 'clip')}, where "
        f"{share.wanted} would do, because sources are kept whole."
    )
    fix = "Set split.by: auto, which takes a run of neighbouring clips from a source."
    return warning("uneven_split", path, message, fix)


def _empty(split: str, options: Split, path: str) -> Finding:
    if options.by not in BY_PLACE:
        message = f"The {split} split is empty: no whole group of split.by: {options.by} is free."
        fix = "Add audio of other groups, or set another split.by or split.seed."
        return error("too_few_clips", path, message, fix)
    message = f"The {split} split is empty. Clips that have been in train stay there."
    fix = f'Add audio, give a clip "split": "{split}" in corrections.jsonl, or set another split.seed.'
    return warning("uneven_split", path, message, fix)


def check_labels(
    clips: Callable[[], Iterable[LabelledClip]],
    left_out: Container[str],
    held_out: Mapping[str, str],
    settings: Settings,
    path: str,
) -> Iterator[Finding]:
    """With a `split.by` such as `speaker`, the errors for clips with none, and for one in two splits."""
    all_options = [entry.config.split for entry in (settings, *settings.inputs.values())]
    for by in sorted({options.by for options in all_options}.difference(BY_PLACE)):
        splits_by_label, unknown = Table(str), Table(str)
        for clip in clips():
            is_in_use = clip.id not in left_out and settings.target.is_listed(clip)
            if not is_in_use or settings.of_input(clip.input).config.split.by != by:
                continue
            if label := group_label(clip, by):
                splits_by_label.add(label, held_out.get(clip.id, "train"))
            elif by != "text":
                unknown.add(clip.source, clip.source)
        if unknown:
            yield _unknown(by, len(unknown), [name for name, _ in unknown.groups()], path)
        shared = [
            f"{label} ({' and '.join(sorted(set(splits)))})"
            for label, splits in splits_by_label.groups()
            if len(set(splits)) > 1
        ]
        if shared:
            message = f"split.by is {by}, but these are in more than one split: {some(shared, 3)}."
            fix = (
                "If the input's own splits share them, set split.official: false. If an earlier run "
                "put them there, set another split.seed, which draws again."
            )
            yield error("leakage", path, message, fix)


def _unknown(by: str, clips: int, sources: list[str], path: str) -> Finding:
    message = (
        f"split.by is {by}, but that is not known for {count(clips, 'clip')}, from "
        f"{some(sources, 3)}."
    )
    how = "Set speaker.by or speaker.pattern" if by == "speaker" else "Check the column's name"
    return error("leakage", path, message, f"{how}, or set another split.by.")


def move_findings(moved: Moves, target: Target, path: str) -> Iterator[Finding]:
    to_train = sum(clips for (_, split), clips in moved.items() if split == "train")
    if not to_train:
        return
    cause = "`split` or a clip's split was changed"
    if target.splits_itself:
        cause = f"{target.title} splits its folder by position"
    message = f"Train now has {count(to_train, 'clip')} that had been held out, because {cause}."
    fix = "Do not compare a model's scores with those on the earlier split."
    yield warning("leakage", path, message, fix)


def split_notes(moved: Moves, held_out: int, target: Target) -> list[str]:
    """How many clips have moved, and how many are kept from a trainer that takes a whole folder."""
    notes = []
    if moved:
        moves = [f"{clips} from {old} to {new}" for (old, new), clips in sorted(moved.items())]
        total = count(sum(moved.values()), "clip")
        notes.append(f"{total} moved to another split: {', '.join(moves)}.")
    if held_out and target.trains_on_its_folder:
        notes.append(
            f"{target.title} trains on its whole folder, so {count(held_out, 'held-out clip')} "
            "stayed out of it. To train on an input's own val and test, set split.official: false."
        )
    return notes
