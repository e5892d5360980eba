"""Small pieces that stand alone among a widget's controls. Each takes plain text."""

from __future__ import annotations

from santoto.views.templating import render


def style() -> str:
    """The style sheet, for whatever is inside an element of class `santoto`."""
    return render("parts.html", "style")


def subheading(words: str) -> str:
    """The title of a group of controls."""
    return render("parts.html", "subheading", words=words)


def paragraph(words: str) -> str:
    """Ordinary text."""
    return render("parts.html", "paragraph", words=words)


def note(words: str) -> str:
    """Faint text."""
    return render("parts.html", "note", words=words)


def status(message: str) -> str:
    """News, which a screen reader announces."""
    return render("parts.html", "status", message=message)


def alert(message: str) -> str:
    """A warning that does not rely on its colour; nothing if the message is empty."""
    return render("parts.html", "alert", message=message)
