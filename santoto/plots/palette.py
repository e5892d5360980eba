"""Players' colours: kept from figure to figure, and never shared within one."""

from __future__ import annotations

import colorsys
import itertools
import zlib
from collections.abc import Iterator, Sequence

from matplotlib.colors import to_hex

# Paul Tol's "muted" scheme, made to stay distinct under each kind of colour blindness.
PALETTE = (
    *("#332288", "#CC6677", "#117733", "#88CCEE", "#882255"),
    *("#44AA99", "#999933", "#AA4499", "#DDCC77"),
)
_MORE = (
    *("#EE7733", "#0077BB", "#664422", "#AA99EE", "#CC3311", "#88CC66"),
    *("#FFAABB", "#225555", "#BB8866", "#EEAA00", "#7744DD"),
)

colours: dict[str, str] = {}
"""The colour of each player drawn so far, by name.

Set an entry to choose it yourself, as in `st.plots.colours["baseline/tuned"] = "#332288"`.
"""
_picked: dict[str, str] = {}  # the entries that we made, to tell them from the user's


def choose_colours(names: Sequence[str]) -> None:
    """Give each of one figure's players a colour. Where two had the same, the newer gives way."""
    wanted = set(names)
    known = [name for name in colours if name in wanted]
    settled = {name for name in known if colours[name] != _picked.get(name)}
    taken = {to_hex(colours[name]) for name in settled}
    for name in known:
        if name not in settled and to_hex(colours[name]) not in taken:
            settled.add(name)
            taken.add(to_hex(colours[name]))
    for name in names:
        if name not in settled:
            colour = next(each for each in _candidates(name) if to_hex(each) not in taken)
            colours[name] = _picked[name] = colour
            taken.add(to_hex(colour))


def _candidates(name: str) -> Iterator[str]:
    """Colours without end, the safest first. The name picks where to start."""
    first = zlib.crc32(name.encode(errors="replace")) % len(PALETTE)
    yield from PALETTE[first:] + PALETTE[:first] + _MORE
    for step in itertools.count():  # irrational steps never come round again
        yield to_hex(colorsys.hls_to_rgb(0.618034 * step % 1, 0.3 + 0.414214 * step % 0.4, 0.55))
