"""Open the documents that are XML, or XML in a zip: workbooks, books and ELAN's files."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple, NoReturn
from xml.parsers import expat

from audionorm.core import text_files
from audionorm.core.errors import ConfigError
from audionorm.core.formatting import size
from audionorm.inputs import InputFileSystem

MAX_UNPACKED_BYTES = 2**27
"""The text of a document, without its pictures."""

_MAX_TAGS = 5_000_000
"""A sheet has about four for each cell."""

_MAX_DEPTH = 200
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    KeyError,
)


def document_kind(fs: InputFileSystem, path: str) -> str | None:
    """`xlsx`, `ods` or `epub`, by what a file holds. None for any other file."""
    with suppress(OSError, ConfigError, ValueError, *_ZIP_FAULTS), fs.open(path) as file:
        if file.read(4) != b"PK\x03\x04":
            return None
        names = zipfile.ZipFile(file).namelist()
        if "xl/workbook.xml" in names:
            return "xlsx"
        if "META-INF/container.xml" in names:
            return "epub"
        if "content.xml" in names:
            with zipfile.ZipFile(file).open("mimetype") as mimetype:
                return "ods" if b"spreadsheet" in mimetype.read(100) else None
    return None


class Package:
    """A zip whose members may be read until `MAX_UNPACKED_BYTES` are spent."""

    def __init__(self, file: IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(file)
        self._bytes_left = MAX_UNPACKED_BYTES
        self.names = self._zip.namelist()

    def read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        self._bytes_left -= member.file_size
        if self._bytes_left < 0:
            raise ValueError(f"it unpacks to over {size(MAX_UNPACKED_BYTES)}, the limit")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is packed in a way that no such document is")
        with self._zip.open(member) as file:
            return file.read(member.file_size)

    def tags(self, name: str) -> Iterator["Tag"]:
        return xml_tags(self.read(name))


@contextmanager
def open_package(fs: InputFileSystem, path: str, remedy: str) -> Iterator[Package]:
    """Damage, and a ValueError inside the block, become a ConfigError that ends with `remedy`."""
    with text_files.opened(path, opener=fs.open) as file:
        try:
            yield Package(file)
        except ConfigError:
            raise
        except (ValueError, OSError, *_ZIP_FAULTS) as cause:
            raise ConfigError(f"{path} cannot be read ({cause}). {remedy}") from None


class Tag(NamedTuple):
    """A tag of XML, and the text after it. Names have no prefix, and an end tag's starts with `/`."""

    name: str
    attributes: dict[str, str]
    text: list[str]


def xml_tags(data: bytes, encoding: str | None = None) -> Iterator[Tag]:
    """The tags of a document in their order. No tree is built. Raises ValueError."""
    if data.count(b"<") > _MAX_TAGS:
        raise ValueError(f"its XML has over {_MAX_TAGS:,} tags, the limit")
    tags: list[Tag] = []
    depth = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > _MAX_DEPTH:
            raise ValueError(f"its XML is over {_MAX_DEPTH} levels deep")
        plain = {key.rpartition(":")[2]: value for key, value in attributes.items()}
        tags.append(Tag(name.rpartition(":")[2], plain, []))

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        tags.append(Tag("/" + name.rpartition(":")[2], {}, []))

    parser = expat.ParserCreate(encoding)
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda text: tags[-1].text.append(text)
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    stream = io.BytesIO(data)
    try:
        while block := stream.read(2**20):
            parser.Parse(block)
            yield from tags[:-1]  # More text may follow the last.
            del tags[:-1]
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError) as cause:
        raise ValueError(f"its XML is damaged: {cause}") from None
    yield from tags


def _refuse_declaration(*_: object) -> NoReturn:
    raise ValueError("its XML declares entities, which can expand without limit")
