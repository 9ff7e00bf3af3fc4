"""The step that puts each clip in train, val or test, and keeps held-out audio out of train."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet
from audionorm.core.config.conditions import Condition, is_condition, parse_condition
from audionorm.core.config.schema import Split
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.core.stretches import for_storage
from audionorm.dataset.filters import clip_field, leave_out
from audionorm.dataset.plan import Plan
from audionorm.dataset.splits.draft import Draft
from audionorm.dataset.splits.drawing import HELD_OUT
from audionorm.dataset.splits.findings import check_draw, check_labels, move_findings, split_notes
from audionorm.dataset.splits.groups import BY_PLACE, Candidate, Splitter
from audionorm.dataset.splits.history import Published, encode_history, has_held_out
from audionorm.dataset.splits.leaks import LeakFinder, Leaks
from audionorm.dataset.splits.recall import DraftClip, Recall
from audionorm.models import ModelRunner
from audionorm.targets import Settings, Target


@dataclass(kw_only=True)
class Splits:
    """The split of each clip that is kept."""

    held_out: Mapping[str, str] = field(default_factory=dict)
    """The split of each clip that is not in train, by its id."""

    official: list[str] = field(default_factory=list)
    """The held-out splits that the inputs have of their own, val first."""

    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    history: Iterator[bytes] | None = None
    """The new content of history/splits.jsonl, if the output needs one."""

    def of(self, clip: LabelledClip) -> str:
        """`train`, `val` or `test`."""
        return self.held_out.get(clip.id, "train")

    def lines(self) -> Iterator[str]:
        """What the summary says was read."""
        if self.official:
            yield f"The input's own {' and '.join(self.official)} split, which is not drawn again"


def split_clips(
    clips: ClipSet, plan: Plan, settings: Settings, runner: ModelRunner
) -> tuple[ClipSet, Splits]:
    """The clips without those that would leak held-out audio, and the split of each."""
    if not _may_hold_out(plan, settings):
        return clips, Splits()
    target, path = settings.target, plan.output.root
    recall = Recall(clips, plan, settings)
    draft = Draft(recall, target)
    clips = clips.with_entries(map(draft.add, clips))
    finder = LeakFinder(draft, recall, plan, runner)

    finder.recall_copies_of_departed()
    held_out, findings = _choose(draft, recall, settings, path, is_estimate=runner.dry_run)
    leaks = finder.find_leaks(held_out)

    reasons, published = leaks.reasons, held_out
    if target.trains_on_its_folder:
        reasons = reasons | dict.fromkeys(held_out, "holdout")
        ids = (clip.id for clip in draft.kept_clips() if clip.id not in reasons)
        published = _trainers_split(target, ids)
    splits = Splits(held_out=published, findings=[*findings, *leaks.findings])
    if not target.trains_on_its_folder:
        splits.official = sorted(set[str]().union(*draft.official.values()), reverse=True)

    clips_by_split = Counter[str]()
    for drafted in draft.kept:
        if drafted.clip.id not in reasons:
            split = splits.of(drafted.clip)
            recall.count_move(drafted, split)
            if target.is_listed(drafted.clip):
                clips_by_split[split] += 1
    splits.findings += check_labels(draft.kept_clips, reasons, splits.held_out, settings, path)
    splits.findings += move_findings(recall.moved, target, path)
    splits.notes = split_notes(recall.moved, len(held_out), target)
    if held_out or published or has_held_out(plan.output):
        summary = recall.new_summary(clips_by_split, leaks.compared)
        entries = _new_entries(draft, recall, held_out, published, leaks)
        splits.history = encode_history(summary, entries)
    return leave_out(clips, reasons.get) if reasons else clips, splits


def _trainers_split(target: Target, ids: Iterable[str]) -> dict[str, str]:
    """The clips that a trainer holds out of its folder by itself."""
    splits = target.splits_itself(target, ids) if target.splits_itself else {}
    return {clip_id: split for clip_id, split in splits.items() if split != "train"}


def _may_hold_out(plan: Plan, settings: Settings) -> bool:
    """False if all clips are sure to be in train, which spares a pass over them."""
    target = settings.target
    if plan.holdout or target.splits_itself or target.limits_at(None).min_val:
        return True
    options = [entry.config.split for entry in (settings, *settings.inputs.values())]
    if any(
        split.val or split.test or split.assign or split.by not in BY_PLACE for split in options
    ):
        return True
    if any("split" in row.extra for row in plan.metadata.corrections.rows):
        return True
    if has_held_out(plan.output):
        return True
    rows = (row for source in plan.sources for row in (source.whole, *source.segments))
    return any(row.split in HELD_OUT for row in rows)


def _choose(
    draft: Draft, recall: Recall, settings: Settings, path: str, *, is_estimate: bool
) -> tuple[dict[str, str], list[Finding]]:
    """The split of each clip that is not in train, by its id, and the faults of the draw."""
    conditions = _Conditions(settings, len(recall.changes))
    groups = _inputs_by_options(settings, len(recall.changes))
    candidates = [Table(Candidate) for _ in groups]
    group_of = {
        position: number for number, (_, inputs) in enumerate(groups) for position in inputs
    }
    held_out, with_set_splits = {}, set()
    for drafted in draft.kept:
        clip = drafted.clip
        is_corrected = clip.own_split and clip.own_split not in draft.official[clip.input]
        if (assigned := conditions.split_of(clip)) and not is_corrected:
            candidate = _assigned_candidate(drafted, assigned, recall)
        elif clip.own_split in HELD_OUT:
            held_out[clip.id] = clip.own_split
            continue
        elif clip.own_split or (not clip.split and draft.given.overlapping(drafted.stretch)):
            continue  # It stays in train, from where a repeat of held-out audio is left out.
        else:
            candidate = _candidate(drafted, recall)
        candidates[group_of[clip.input]].add(clip.id, candidate)
        if candidate.fixed_split or candidate.clip.split:
            with_set_splits.add(group_of[clip.input])
    if not is_estimate:
        conditions.require_matches()

    findings: list[Finding] = []
    has_val = any("val" in splits for splits in draft.official.values())
    for number, (options, inputs) in enumerate(groups):
        official = {split for position in inputs for split in draft.official[position]}
        options = replace(options, **dict.fromkeys(official, 0))
        # The trainer's minimum is for the whole set, so the last group makes up what is lacking.
        is_last = number == len(groups) - 1
        min_val = settings.target.limits_at(None).min_val if is_last and not has_val else 0
        if not (options.val or options.test or min_val or number in with_set_splits):
            continue  # Nothing is to be drawn, and no clip can take its group out of train.
        open_splits = recall.open_splits(inputs, min_val)
        splitter = Splitter(options, settings.target, candidates[number], min_val, open_splits)
        for candidate in candidates[number]:
            if (split := splitter.split_of(candidate)) != "train":
                held_out[candidate.clip.id] = split
                has_val = has_val or split == "val"
        findings += check_draw(
            candidates[number], held_out, options, settings.target, min_val, path
        )
    return held_out, findings


def _candidate(drafted: DraftClip, recall: Recall) -> Candidate:
    """A clip that was held out stays so, unless `split.assign` holds it out in another split."""
    clip, earlier_split = drafted.clip, recall.earlier_split(drafted)
    stays = earlier_split in HELD_OUT and clip.split not in HELD_OUT
    return Candidate(clip, earlier_split if stays else None, earlier_split)


def _assigned_candidate(drafted: DraftClip, split: str, recall: Recall) -> Candidate:
    """A condition holds for the clip alone, and not for its group."""
    clip = replace(drafted.clip, split=split, own_split=None)
    fixed_split = _candidate(replace(drafted, clip=clip), recall).fixed_split or split
    return Candidate(clip, fixed_split)


class _Conditions:
    """The conditions in `split.assign`. An input's own come before the run's."""

    def __init__(self, settings: Settings, inputs: int) -> None:
        self._by_input = defaultdict[int, list[tuple[str, str, Condition]]](list)
        for position in range(inputs):
            for options in (settings.of_input(position).config.split, settings.config.split):
                for split, entries in options.assign.items():
                    for text in filter(is_condition, entries):
                        self._by_input[position].append((split, text, parse_condition(text)))
        self._unmatched = {row[:2] for rows in self._by_input.values() for row in rows}

    def split_of(self, clip: LabelledClip) -> str | None:
        """The split of the first condition that holds."""
        splits = []
        for split, text, condition in self._by_input[clip.input]:
            if condition.holds(clip_field(clip, condition.field)):
                self._unmatched.discard((split, text))
                splits.append(split)
        return splits[0] if splits else None

    def require_matches(self) -> None:
        for split, text in sorted(self._unmatched):
            raise ConfigError(
                f"split.assign.{split} holds {text!r}, which holds for no clip. Check the field's "
                "name and its value. A list's own columns are extra.NAME."
            )


def _inputs_by_options(settings: Settings, inputs: int) -> list[tuple[Split, list[int]]]:
    """The inputs that have equal `split` settings, and are therefore split together."""
    groups: dict[str, tuple[Split, list[int]]] = {}
    for position in range(inputs):
        options = settings.of_input(position).config.split
        groups.setdefault(repr(options), (options, []))[1].append(position)
    return list(groups.values())


def _new_entries(
    draft: Draft,
    recall: Recall,
    held_out: Mapping[str, str],
    published: Mapping[str, str],
    leaks: Leaks,
) -> Iterator[Published]:
    yield from recall.remaining_entries()
    for drafted in draft.kept:
        clip, stretch = drafted.clip, for_storage(drafted.stretch)
        if split := held_out.get(clip.id) or published.get(clip.id):
            yield Published(
                stretch=stretch,
                split=split,
                by_trainer=clip.id not in held_out,
                sha256=clip.files[0].sha256,
                recording_ms=drafted.recording_ms,
            )
        else:
            yield Published(stretch=stretch, split="train", is_left_out=clip.id in leaks.reasons)
