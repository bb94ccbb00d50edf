"""Telling the format of a file."""

import re
from pathlib import Path

from jaxnet.io.readers.listing import FileError
from jaxnet.io.readers.unpack import NPY_MAGIC

FORMATS = ("edges", "matrix", "gml", "graphml", "gexf", "pajek", "mtx", "npy", "npz")


_SIGNATURES = {
    "graphml": r"(?s)\s*+(?=<).*?<(?:\w+:)?graphml[\s>]",
    "gexf": r"(?s)\s*+(?=<).*?<(?:\w+:)?gexf[\s>]",
    "mtx": r"\s*+%++ ?MatrixMarket",
    "pajek": r"(?:\s|[%#].*+)*+\*(?:vertices|network)\s",
    "gml": r'(?:\s|#.*+|(?!graph\b)\w++[ \t]++(?:"[^"]*+"|[\d.]++))*+graph\s*+\[',
}


def find_format(path: Path, data: bytes, encoding: str | None) -> str:
    """By the content, else by the name, so that a damaged file is refused in its own terms."""
    if data.startswith((NPY_MAGIC, b"PK\x03\x04")):
        return "npy" if data.startswith(NPY_MAGIC) else "npz"
    if re.match(rb"(?s)BZh\d1AY|\xfd7zXZ|.{257}ustar[\0 ]", data):
        raise FileError("this is a tar, bzip2 or xz archive; unpack it first")
    start = data[:65536].decode(encoding or "utf-8", "ignore").lstrip("\ufeff").replace("\r", "\n")
    for format, signature in _SIGNATURES.items():
        if re.match(signature, start, re.IGNORECASE):
            return format
    if re.match(r"(?i)\s*<(?:\?xml|!doctype|html)", start):
        raise FileError("this is a web page, or XML that is neither GraphML nor GEXF", 1)
    if re.match(r'(?i)\s*(?:\[\s*)?\{\s*"|\s*(?:strict\s+)?(?:di)?graph\b[^\n{]*\{', start):
        raise FileError("this looks like JSON or DOT; save the network as GraphML or CSV", 1)
    extension = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    return extension if extension in ("gml", "graphml", "gexf", "mtx", "npy", "npz") else "edges"
