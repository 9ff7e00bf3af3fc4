"""What each trainer needs: its settings, rules, lists and commands. Also the exports.

A `Target` is the record of one trainer, and trainers/ declares them. `check_dataset` runs a
target's rules for every command.
"""

from audionorm.targets.advice import advice_for
from audionorm.targets.caches import check_cache_folders
from audionorm.targets.checking import check_clip, check_dataset, check_folder, screen_text
from audionorm.targets.clips import TrainerClip
from audionorm.targets.cutting import chunk_mode, window_share, with_windows
from audionorm.targets.exporters import export, export_formats
from audionorm.targets.links import write_links
from audionorm.targets.lists import (
    ListSample,
    Match,
    is_untranscribed_list,
    read_edited_list,
    reads_list,
)
from audionorm.targets.output_folder import check_output_folder
from audionorm.targets.output_lists import REPATH, check_lists, check_place, locator, moved_from
from audionorm.targets.settings import (
    Settings,
    all_setting_types,
    load_settings,
    profile_named,
    recorded_settings,
    starter_config,
    with_defaults,
)
from audionorm.targets.speech import language_setting
from audionorm.targets.stats import SAMPLE_TEXTS, DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers import TARGETS, profile_for_labels, profile_for_pairs

__all__ = [
    "REPATH",
    "SAMPLE_TEXTS",
    "TARGETS",
    "DatasetStats",
    "ListSample",
    "Match",
    "Settings",
    "Target",
    "TrainerClip",
    "advice_for",
    "all_setting_types",
    "check_cache_folders",
    "check_clip",
    "check_dataset",
    "check_folder",
    "check_lists",
    "check_output_folder",
    "check_place",
    "chunk_mode",
    "export",
    "export_formats",
    "is_untranscribed_list",
    "language_setting",
    "load_settings",
    "locator",
    "moved_from",
    "profile_for_labels",
    "profile_for_pairs",
    "profile_named",
    "read_edited_list",
    "reads_list",
    "recorded_settings",
    "screen_text",
    "starter_config",
    "window_share",
    "with_defaults",
    "with_windows",
    "write_links",
]
