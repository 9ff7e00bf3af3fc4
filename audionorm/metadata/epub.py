"""The text of an EPUB book, in its order of reading, without what a narrator leaves out."""

import posixpath
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from json import detect_encoding
from urllib.parse import unquote

from audionorm.core import limits
from audionorm.core.errors import ConfigError
from audionorm.core.formatting import size
from audionorm.inputs import InputFileSystem
from audionorm.metadata.documents import Package, open_package

_BLOCKS = re.compile(r"p|div|h[1-6]|li|tr|d[dt]|blockquote|section|header|footer|pre|hr")
_UNSPOKEN_TAGS = ("head", "script", "style", "nav", "rt", "rp", "svg", "figcaption")
_UNSPOKEN_KINDS = re.compile(
    r"\b(pagebreak|pagenum|pageno|l(ine)?num|noteref|fnanchor|(foot|end|rear)notes?)\b"
)
_EMPTY_TAGS = ("br", "hr", "img", "meta", "link")


def read_epub(fs: InputFileSystem, path: str) -> str:
    """Paragraphs have a blank line between them. Raises ConfigError."""
    with open_package(fs, path, "Save the book as plain text, and give that.") as package:
        pages = []
        length = 0
        for name in _page_names(package):
            data = package.read(name)
            length += len(data)
            if length > limits.MAX_SIDECAR_BYTES:
                raise ValueError(f"its pages hold over {size(limits.MAX_SIDECAR_BYTES)}, the limit")
            pages.append(_page_text(data))
    if not (text := "\n\n".join(filter(None, pages))):
        raise ConfigError(f"{path} holds no text. Its pages may be pictures. Give a plain text.")
    return text


def _page_names(package: Package) -> Iterator[str]:
    """Raises ValueError for a book that is locked."""
    roots = [tag for tag in package.tags("META-INF/container.xml") if tag.name == "rootfile"]
    root = roots[0].attributes.get("full-path", "") if roots else ""
    encrypted = set()
    if "META-INF/encryption.xml" in package.names:  # It may hide only the fonts.
        tags = package.tags("META-INF/encryption.xml")
        encrypted = {unquote(tag.attributes.get("URI", "")) for tag in tags}
    pages = {}
    for tag_name, attributes, _ in package.tags(root):
        if tag_name == "item" and "html" in attributes.get("media-type", ""):
            link = posixpath.join(posixpath.dirname(root), unquote(attributes.get("href", "")))
            pages[attributes.get("id")] = posixpath.normpath(link)
        elif tag_name == "itemref" and attributes.get("linear") != "no":
            name = pages.pop(attributes.get("idref"), None)
            if name in encrypted:
                raise ValueError("it is locked with DRM")
            if name:
                yield name


def _page_text(data: bytes) -> str:
    page = _Page()
    try:
        # `close` would read on after a tag that never ends, in quadratic time.
        page.feed(data.decode(detect_encoding(data)) + "<p>")
    except AssertionError as cause:  # html.parser raises this for a broken `<![`.
        raise ValueError(f"a page is damaged: {str(cause)[:80]}") from None
    text = re.sub("[\u00ad\u200b\u2060\ufeff]", "", "".join(page.parts))
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.split("\0"))
    return "\n\n".join(filter(None, paragraphs))


class _Page(HTMLParser):
    """Collects the text of a page in `parts`, with a zero between paragraphs."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unspoken_tag = ""
        self._depth = 0
        """How many tags of that name are open."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._depth:
            if tag == self._unspoken_tag:
                self._depth += 1
            return
        kinds = " ".join(
            value or "" for name, value in attrs if name in ("epub:type", "role", "class")
        )
        if tag not in _EMPTY_TAGS and (tag in _UNSPOKEN_TAGS or _UNSPOKEN_KINDS.search(kinds)):
            self._unspoken_tag, self._depth = tag, 1
        else:
            self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if not self._depth:
            self._separate(tag)
        elif tag == self._unspoken_tag:
            self._depth -= 1

    def handle_data(self, data: str) -> None:
        if not self._depth:
            self.parts.append(data)

    def _separate(self, tag: str) -> None:
        if _BLOCKS.fullmatch(tag):
            self.parts.append("\0")
        elif tag in ("br", "td", "th"):
            self.parts.append(" ")
