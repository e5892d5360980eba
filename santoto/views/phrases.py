"""What a person at the stand reads, in their language. The phrases are in `words/`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from santoto.views.templating import euros

LANGUAGES = {file.stem: file for file in sorted(Path(__file__).with_name("words").glob("*.toml"))}


class Words(dict[str, str]):
    """The phrases of one language, by name."""

    def __init__(self, language: str = "en") -> None:
        if language not in LANGUAGES:
            raise ValueError(f"Unknown language {language!r}. Use one of: {', '.join(LANGUAGES)}.")
        super().__init__(tomllib.loads(LANGUAGES[language].read_text("utf-8")))
        self.language = language

    def local(self, text: str) -> str:
        """Text whose numbers have a decimal point, with this language's decimal mark."""
        return re.sub(r"(?<=\d)\.(?=\d)", ",", text) if self.language == "es" else text

    def euros(self, amount: float, decimals: int = 0) -> str:
        """Such as `€1,200.50`, or in Spanish `1.200,50 €`."""
        english = euros(amount, decimals)
        if self.language == "en":
            return english
        return english.translate(str.maketrans(",.", ".,", "€")) + "\N{NO-BREAK SPACE}€"

    def amounts(self, counts: Mapping[str, float]) -> str:
        """Such as `5 bread, 2 cider`."""
        each = (f"{n:g} {self[name]}" for name, n in counts.items())
        return self.local(", ".join(each)) or self["nothing"]

    def output(self, task: str, amount: float) -> str:
        """Such as `3 strips`."""
        return self.local(f"{amount:g} {self[f'{task}_unit']}{'' if amount == 1 else 's'}")


ENGLISH = Words()
