"""What an agent's message asks of the user, as far as patterns of English can tell."""

from __future__ import annotations

import re
from typing import NamedTuple

from santoto.flow.values import plain


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b", re.IGNORECASE)


_MORE = _any_of(  # but not as the last of several choices
    "(?<!or )(anything|something) (else|further|more)",
    r"(?<!or )any (other|more|further) \w+",
)
_COURTESY = _any_of(
    "any (other |more |further |additional )?(questions|queries|concerns|requests|help|assistance)",
    r"how (else )?(can|may) I (help|assist)( you)?( today| further)?(?=\W*$)",
    "how are you",
    "if you (ever )?need|if anything",
)
_OFFER = _any_of(
    "(I|we) (can|could|may|might) (help|assist|do)|(can|could|may) (I|we) (help|assist|do)",
    r"you( would|\Wd| might| may)? (need|require|want|like)(?! (to tell|me to know))",
    r"(let (me|us) know|tell (me|us)) if there( is|\Ws| are) any\w* \w+(?=\W*$)|help with",
    r"^\W*((is|was|will) there (be )?)?(any|some)thing \w+( at all| for you)?( today)?(?=\W*$)",
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n|(?<=\?)(?=[A-Z<(\[])")
_HEADING = re.compile(r"\W{0,9}what( happens|'s| is| comes)? (next|now)\W*", re.IGNORECASE)
_HOLDING = _any_of(
    "(one|just a|give me a) (moment|minute|second)|hold on|please (hold|wait)|bear with me",
    r"(let me|I\Wll|I will|I\Wm going to)( now| just| first)? (check|look|search|see|find)",
)
_CONSENT = _any_of(
    "(shall|should|may|can) I(?! (have|get|take|ask|check|confirm|know))",
    "go ahead|proceed|(like|want) me to|happy (for me|with)",
    r"is (that|this) (ok|okay|alright|all right|right|correct|fine)|(ok|okay|correct)(?=\?)",
    "does that (work|suit|sound)",
)
_CHOICE = _any_of("prefer|rather")
_OPEN = _any_of("what|which|when|where|who|whose|how|why")
_REQUEST = _any_of(
    "(could|can|would|will) you(?! (please )?(confirm|like|want|be happy))",
    "(may|can|could) I (have|get|take|ask|know)|do you (have|know)",
    "(tell|give|send|read|show) (me|us)|let (me|us) (know|have)",
    "(please|kindly) (provide|share|specify|state|supply|send|say|advise|confirm|enter|clarify)",
    r"^(what|which|when|where|who|how) (am|is|are|was|were|do|does|did) (I|you|your|it|the)",
    r"^\W{0,5}(provide|share|specify|state|supply|confirm)",
    r"(I|we)\W{0,2}(\w{1,8} ){0,3}(need|require)|(like|helps?|have) to know|grateful for",
    "(once|as soon as|when) (I|we) (have|know|get) (your|the|which|how)",
)
_WANTING = _any_of("please|needs?|needed|requires?|required|missing|without|if you|wonder")
_REPORT = _any_of(
    "I|we",
    "is|are|was|were|has been|have been|will be",
)
_FILLER = _any_of(
    "what|so|and|well|then|now|ok|okay|yes|no|hello|hi|sorry|pardon|really|right|please|thanks",
    "hm+|huh|eh|oh|you|me|else|more|go|on",
)


class Asking(NamedTuple):
    """A message's sentences, by what they do. One may be in several lists."""

    topics: list[str]  # those whose words may name a fact that is wanted
    questions: list[str]  # those that ask for something, whether or not they name it
    proposals: list[str]  # those that want a yes, each with the sentence that it rests on
    wants_consent: bool


def read(message: str) -> Asking:
    """Sort a message's sentences. Reports, courtesies and empty questions ask for nothing."""
    sentences = [part.strip() for part in _SENTENCE_END.split(plain(message))]
    sentences = [each for each in sentences if each and not _HEADING.fullmatch(each)]
    topics, questions, proposals, wants_consent = [], [], [], False
    for before, sentence in zip(["", *sentences], sentences, strict=False):
        has_mark, is_request = "?" in sentence[-4:], bool(_REQUEST.search(sentence))
        if _is_courtesy(sentence, asks=has_mark or is_request):
            continue
        is_open = has_mark and bool(_OPEN.search(sentence))
        is_consent = bool(_CONSENT.search(sentence)) and (has_mark or not _REPORT.match(sentence))
        wants_consent |= is_consent or (has_mark and bool(_CHOICE.search(sentence)))
        is_report = _REPORT.search(sentence) or re.search(r"[£$€%]", sentence)
        if has_mark or is_request or _WANTING.search(sentence) or not is_report:
            topics.append(sentence)
        if is_consent and not is_open and not (is_request and "confirm" not in sentence):
            proposals.append(sentence if re.search(r"\d|day", sentence) else f"{before} {sentence}")
        elif has_mark or is_request:
            questions += [sentence] if _says_something(sentence) else []
            proposals += [] if is_open or is_request else [sentence]
    return Asking(topics, list(dict.fromkeys(questions)), proposals, wants_consent)


def is_holding(message: str) -> bool:
    """Whether a message asks the user to wait, as "Let me check that" does."""
    return bool(_HOLDING.search(plain(message)))


def _is_courtesy(sentence: str, asks: bool) -> bool:
    """A question with "anything else" is one only if it offers help, and not if it seeks facts."""
    if _OPEN.match(sentence.replace("How", "")):
        return False
    if _COURTESY.search(sentence):
        return True
    return bool(_MORE.search(sentence)) and (not asks or bool(_OFFER.search(sentence)))


def _says_something(sentence: str) -> bool:
    words = re.findall(r"[^\W\d_]{2,}", sentence)
    return len(words) > 1 and not all(map(_FILLER.fullmatch, words))


def stems(text: str) -> list[str]:
    """Its words, without their commonest endings."""
    return [
        word[:-3] + re.sub(r"(ing|ed|es|e|s)$", "", word[-3:]) or word
        for word in re.findall(r"\w+", plain(text).casefold())
    ]


def spaced(text: str) -> str:
    """Its stems as one string, in which another's can be looked for."""
    return f" {' '.join(stems(text))} "
