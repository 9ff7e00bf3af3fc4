"""Make one page of report.html, its style, its script and its data."""

import base64
import hashlib
import os

import msgspec


def embedded(value: object) -> bytes:
    """JSON that cannot end its script element, whatever the text in it."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _asset(name: str) -> bytes:
    with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
        return file.read().replace(b"\r\n", b"\n")


def fill_template(data: object) -> bytes:
    """The page. Its policy lets only its own script run."""
    script = _asset("report.js")
    allowed = base64.b64encode(hashlib.sha256(script).digest())
    page = _asset("report.html").replace(b"@HASH@", allowed)
    page = page.replace(b"/*STYLE*/", _asset("report.css")).replace(b"/*SCRIPT*/", script)
    return page.replace(b"@DATA@", embedded(data))
