"""Adjacency matrices in `.npy` and `.npz` files."""

import io
import tokenize
import zipfile
import zlib
from typing import Any

import numpy as np

from jaxnet.io.readers.listing import (
    FileError,
    Listing,
    Options,
    shown,
)
from jaxnet.io.readers.matrices import check_shape, dense_listing, sparse_listing
from jaxnet.io.readers.unpack import MAX_BYTES, TOO_LARGE

_DAMAGED = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_numpy(data: bytes, options: Options) -> Listing:
    """One dense matrix, or a sparse one from `scipy.sparse.save_npz`. Nothing is unpickled."""
    try:
        matrix = _load_archive(data) if data.startswith(b"PK") else _load_array(data)
    except FileError:
        raise
    except _DAMAGED as error:
        reason = str(error).partition("\n")[0]
        raise FileError(f"NumPy cannot read it as an array of numbers: {reason!r}") from None
    if isinstance(matrix, np.ndarray):
        return dense_listing(matrix, options)
    return sparse_listing(matrix.shape[0], matrix.row, matrix.col, matrix.data, options)


def _load_array(data: bytes) -> Any:
    return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)


def _load_archive(data: bytes) -> Any:
    import scipy.sparse

    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
            raise FileError(TOO_LARGE)
        if not {"format", "shape"} <= set(archive):
            if len(archive) != 1 or not archive.zip.namelist()[0].endswith(".npy"):
                raise FileError(
                    f"expected an archive of one matrix, but it holds {shown(*archive)}; unpack "
                    "it, or save a spreadsheet as CSV"
                )
            return archive[archive.files[0]]
        check_shape(tuple(archive["shape"].tolist()))
    matrix = scipy.sparse.load_npz(io.BytesIO(data))
    if hasattr(matrix, "check_format"):  # Converting trusts the indices.
        matrix.check_format(full_check=True)
    return matrix.tocoo()
