"""A digest of a player and all that it uses, so that an edited player is a new one.

Start with `walk`, which follows references and hashes what it finds. `parts` says what each thing
refers to: it reads functions with `code` and `bytecode`, classes with `classes` and objects with
`data`, and stops at `libraries`. `v1` is the digest of format 1.
"""

from santoto.harness.fingerprint.v1 import fingerprint_v1
from santoto.harness.fingerprint.walk import fingerprint, held_values

__all__ = ["fingerprint", "fingerprint_v1", "held_values"]
