"""What `results.nc` could not hold is refused before the work, and not after it."""

import re
import unicodedata

import numpy as np

from jaxnet.io.writers.netcdf import UNSTORABLE
from jaxnet.sweeps.layout import Layout

# NetCDF's rule for names. Those with a leading underscore are its own.
NAME = re.compile(r"[a-zA-Z0-9\x80-\U0010ffff](.*\S)?|_(?!nc4_|NCProperties).*")
MAX_NAME_BYTES = 255
MAX_DIMENSIONS = 32


def require_storable(layout: Layout) -> None:
    for name in (*layout.coordinates(), *layout.variables):
        is_normal = unicodedata.is_normalized("NFC", name)
        if not (NAME.fullmatch(name) and is_normal and len(name.encode()) <= MAX_NAME_BYTES):
            raise ValueError(
                f"a NetCDF file cannot hold the name {name!r}; start it with a letter or a digit, "
                f"end it without a space, and keep it within {MAX_NAME_BYTES} bytes"
            )
    for name, values in {**layout.axes, "the trial's name": [layout.attributes["trial"]]}.items():
        for value in values:
            if isinstance(value, str) and UNSTORABLE.search(value):
                raise ValueError(f"a NetCDF file cannot hold the text {value!r} of {name!r}")
        if isinstance(values[0], int) and np.asarray(values).dtype.kind not in "biu":
            raise ValueError(f"a NetCDF file holds integers of 64 bits, but {name!r} needs more")
    for name, variable in layout.variables.items():
        if (count := len(layout.dims) + len(variable.dims)) > MAX_DIMENSIONS:
            raise ValueError(
                f"a NetCDF file holds {MAX_DIMENSIONS} dimensions, but {name!r} would have {count}"
            )
