"""What each trainer needs: its settings, rules, lists and commands."""

from audionorm.targets.cutting import chunk_mode
from audionorm.targets.exporters import FORMATS, export_formats
from audionorm.targets.exporters.export import export
from audionorm.targets.output_folder import check_output_folder
from audionorm.targets.profiles import DEFAULT_PROFILE, PROFILES
from audionorm.targets.profiles.base import Profile, all_profiles, is_template, pairs_profile
from audionorm.targets.profiles.folder import FolderProfile
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.stats import SAMPLE_TEXTS, DatasetStats
from audionorm.targets.settings import (
    Settings,
    all_setting_types,
    load_settings,
    profile_named,
    recorded_settings,
    starter_config,
    with_defaults,
)
from audionorm.targets.target import Target
from audionorm.targets.trainer_lists import REPATH, check_lists, check_place, locator, moved_from
from audionorm.targets.trainers import TARGETS

__all__ = [
    "DEFAULT_PROFILE",
    "FORMATS",
    "PROFILES",
    "REPATH",
    "SAMPLE_TEXTS",
    "TARGETS",
    "DatasetStats",
    "FolderProfile",
    "Likeness",
    "ListSample",
    "Profile",
    "Settings",
    "Target",
    "all_profiles",
    "all_setting_types",
    "check_lists",
    "check_output_folder",
    "check_place",
    "chunk_mode",
    "export",
    "export_formats",
    "is_template",
    "load_settings",
    "locator",
    "moved_from",
    "pairs_profile",
    "profile_named",
    "recorded_settings",
    "starter_config",
    "with_defaults",
]
