"""Make one page of a template, its style and its script, and the parts that all pages share."""

import base64
import hashlib
import os

import msgspec


def embedded(value: object) -> bytes:
    """JSON that cannot end its script element, whatever the text in it."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _asset(folder: str, name: str) -> bytes:
    with open(os.path.join(folder, name), "rb") as file:
        return file.read().replace(b"\r\n", b"\n")


def fill_template(folder: str, name: str, data: object) -> bytes:
    """The page of `name`.html, .css and .js. Its policy lets only that script run."""
    shared = os.path.dirname(__file__)
    style = _asset(shared, "parts.css") + _asset(folder, f"{name}.css")
    script = _asset(shared, "parts.js") + _asset(folder, f"{name}.js")
    allowed = base64.b64encode(hashlib.sha256(script).digest())
    page = _asset(folder, f"{name}.html").replace(b"@HASH@", allowed).replace(b"/*STYLE*/", style)
    return page.replace(b"/*SCRIPT*/", script).replace(b"@DATA@", embedded(data))
