"""Editing a journal, as docs/journal.md describes its bytes."""

import json
import zlib


def dumped(line):
    return json.dumps(line, separators=(",", ":")).encode() + b"\n"


def rewrite(path, change, seal=True):
    """Apply `change` to the list of lines, and work the checksum out again unless told not to."""
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    change(lines)
    if seal and lines[-1]["type"] == "end":
        del lines[-1]["crc32"]
        covered = b"".join(map(dumped, lines[:-1]))
        if lines[0]["format"] > 1:
            covered += dumped(lines[-1]).removesuffix(b"}\n")
        lines[-1]["crc32"] = zlib.crc32(covered)
    path.write_bytes(b"".join(map(dumped, lines)))


def last(lines, kind):
    return [line for line in lines if line["type"] == kind][-1]
