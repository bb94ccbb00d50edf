"""The first and the last step to a `Network`, which files and objects in memory share."""

import re

import numpy as np

from jaxnet.graph.container import Graph
from jaxnet.io.network import Network
from jaxnet.io.readers.formats import FORMATS
from jaxnet.io.readers.listing import FileError, Listing, Options
from jaxnet.io.readers.merge import merge_edges


def check_options(options: Options) -> None:
    if options.format not in (None, *FORMATS):
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {options.format!r}")
    if options.weight is not None and options.unweighted:
        raise ValueError("pass either weight (--weight) or unweighted (--unweighted), not both")
    if (options.source is None) != (options.target is None):
        raise ValueError("pass both source (--source) and target (--target), or neither")
    if options.delimiter is not None and not re.fullmatch(r'[^"\r\n]', options.delimiter):
        raise ValueError(f"delimiter must be one character or 'tab', not {options.delimiter!r}")
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {options.decimal!r}")
    try:
        "a".encode(options.encoding or "utf-8")
    except LookupError:
        raise ValueError(f"there is no text encoding called {options.encoding!r}") from None


def assemble(listing: Listing, format: str, directed: bool | None, count_repeats: bool) -> Network:
    if not listing.labels:
        raise FileError("there are no nodes in it")
    merged = merge_edges(listing, directed, count_repeats)
    return Network(
        Graph.from_edges(*merged.edges, num_nodes=len(listing.labels), directed=merged.directed),
        tuple(listing.labels),
        listing.attributes,
        format,
        merged.weighted,
        merged.num_repeats,
        num_loops=int(np.count_nonzero(merged.edges.senders == merged.edges.receivers)),
        notice="; ".join(listing.notes + merged.notes),
    )
