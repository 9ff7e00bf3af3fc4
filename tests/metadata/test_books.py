"""The text of an EPUB is what a narrator reads, in the order of its spine."""

import zipfile

import pytest

from audionorm.core import limits
from audionorm.core.errors import ConfigError
from audionorm.inputs import InputFileSystem
from audionorm.metadata.epub import read_epub
from tests.kit import fill

PARTS = {
    "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
    "book/a.opf": """<package>
        <item id="2" href="a.html" media-type="application/xhtml+xml"/>
        <item id="1" href="text/b%20c.html" media-type="application/xhtml+xml"/>
        <item id="3" href="notes.html" media-type="application/xhtml+xml"/>
        <itemref idref="1"/><itemref idref="2"/><itemref idref="3" linear="no"/></package>""",
    "book/a.html": "<p>Or<br/>stay&nbsp;&amp; <ruby>門<rt>もん</rt></ruby>.</p>",
    "book/text/b c.html": """<head><title>A book</title></head><h1>One</h1>
        <p><b>W</b>e go<a epub:type="noteref">1</a> to<span epub:type="pagebreak"/>&shy;day,
        <span class="pagenum">[<span>7</span>]</span> at noon.</p>""",
    "book/notes.html": "<p>A note.</p>",
}


def write_epub(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return path


def text_of(path, parts):
    return read_epub(InputFileSystem(), str(write_epub(path, parts)))


def test_a_book_has_its_paragraphs_and_no_page_numbers_or_notes(tmp_path):
    assert text_of(tmp_path / "a", PARTS) == "One\n\nWe go today, at noon.\n\nOr stay & 門."


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"META-INF/encryption.xml": '<a><CipherReference URI="book/a.html"/></a>'}, "DRM"),
        ({"book/a.opf": '<!DOCTYPE a [<!ENTITY a "b">]><a>&a;</a>'}, "entities"),
        ({"book/a.html": "<img/>", "book/text/b c.html": ""}, "no text"),
        ({"book/a.html": "a" * 1000}, "the limit"),
    ],
)
def test_a_book_that_cannot_be_used_says_why(change, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SIDECAR_BYTES", 1000)
    with pytest.raises(ConfigError, match=cause):
        text_of(tmp_path / "a", PARTS | change)


def test_a_plain_text_over_the_limit_is_refused(raw, run, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SIDECAR_BYTES", 1000)
    fill(raw, 1)
    (tmp_path / "book.txt").write_text("We go on and on.\n" * 100)
    with pytest.raises(ConfigError, match="over the limit"):
        run(text={"file": tmp_path / "book.txt"}, chunk={"mode": "align"}, language="en")
