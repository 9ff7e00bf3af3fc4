"""Read YAML with every scalar left as text (or null), for the schema to interpret."""

import re
from typing import Any

import yaml

from audionorm.core import limits
from audionorm.core.config.schema import Escaped
from audionorm.core.errors import ConfigError
from audionorm.core.text_files import read_text

_NULLS = {"", "~", "null", "Null", "NULL"}
_REGEX_KEYS = ("text.key", "speaker.pattern", "pair_key")
_SPACES = r"[ \xa0\u2007\u202f\u3000]"
_QUOTED_OR_LAYOUT = re.compile(
    rf"""(?P<quoted>"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')"""
    rf"|(?:^|(?<=[:,\[{{-])){_SPACES}++"
    rf"|(?<!{_SPACES}){_SPACES}++(?=[#\]}}]|$)",
    re.MULTILINE,
)
"""Spaces that lay the settings out. Those inside a value stay as they are."""


class _Loader(yaml.BaseLoader):
    """Also refuses deep nesting, keys that are set twice, and Windows paths in double quotes."""

    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            problem = f"it is nested more than {limits.MAX_NESTING} levels deep"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_scalar(self, node: Any) -> Any:
        if node.style is None:
            return None if node.value in _NULLS else node.value
        # In double quotes, YAML turns "C:\new\audio" into a line break and a bell.
        if node.style == '"' and re.search(r"[\x00-\x08\x0b-\x1f]|^[A-Za-z]:[\t\n]", node.value):
            problem = "a backslash in double quotes starts an escape"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        typed = node.start_mark.buffer[node.start_mark.pointer : node.end_mark.pointer]
        if node.style == '"' and re.search(r"\\[tnxNLP_ ]", typed.replace("\\\\", "")):
            return Escaped(node.value)
        return node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str):
                if key.value in seen:
                    problem = f"{key.value} is set twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, origin: str) -> Any:
    """The values in `text`. `origin` names it in errors."""
    try:
        return yaml.load(_with_plain_spaces(text), _Loader)
    except yaml.MarkedYAMLError as cause:
        lines = text.split("\n")
        index = cause.problem_mark.line if cause.problem_mark else 0
        line = lines[index].strip(" ") if index < len(lines) else ""
        remedy = _remedy(line)
        raise ConfigError(
            f"{origin}, line {index + 1}: {cause.problem}: {line[:80]!r}. {remedy}."
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as cause:
        reason = str(cause).partition("\n")[0]
        raise ConfigError(f"{origin} is not YAML: {reason}. Save it as plain text.") from None


def _with_plain_spaces(text: str) -> str:
    """Text from a web page has no-break spaces, which YAML does not take for spaces."""
    return _QUOTED_OR_LAYOUT.sub(lambda match: match["quoted"] or " " * len(match[0]), text)


def _remedy(line: str) -> str:
    if "\\" in line and '"' in line:
        return "Put Windows paths and regular expressions in single quotes"
    if "\t" in line:
        return "Use spaces, not tabs"
    if line.startswith("```"):
        return "Remove the lines with ```, which were copied with the settings"
    return "Write each setting once, as `key: value`, and quote values that start with *"


def read_yaml(path: str) -> Any:
    """The values in a config file."""
    return parse_yaml(read_text(path, limit=limits.MAX_CONFIG_BYTES), path)


def parse_flag_value(key: str, text: str) -> Any:
    """The value of `--set KEY=TEXT`. A glob, regular expression or path needs no quotes in YAML."""
    bare = text.strip()
    if bare in _NULLS:
        return None
    is_quoted = bare.startswith(("'", '"'))
    is_collection = bare.startswith(("[", "{")) and key not in _REGEX_KEYS
    return parse_yaml(text, f"--set {key}") if is_quoted or is_collection else bare
