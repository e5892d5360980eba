"""What a message says, as far as patterns of English can tell.

`asking_in` finds what it asks, `is_stated` whether it tells something, and `made_of` whether it
holds only what its speaker may say.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from santoto.flow.values import Value, in_figures, known_from, mentions_in, plain, values_in


def stems(text: str) -> list[str]:
    """Its words, without their commonest endings."""
    return [
        word[:-3] + re.sub(r"(ing|ed|es|e|s)$", "", word[-3:]) or word
        for word in re.findall(r"\w+", plain(text).casefold())
    ]


def spaced(text: str) -> str:
    """Its stems as one string, in which another's can be looked for."""
    return f" {' '.join(stems(text))} "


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
_REPORT = _any_of("I|we|is|are|was|were|has been|have been|will be")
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


def asking_in(message: str) -> Asking:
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


_NEGATION = r"\b(?:not|never|cannot|neither|nor)\b|n['’]t\b"
# Before a word, only words that link may stand between: "cannot book a full class" says "full".
_LINK = (
    r"an?|the|in|at|on|to|from|be|been|is|are|was|were|it|it['’]s|that|this|your|going|yet|quite"
    r"|all|costs?|get|seems?|appears?|located|based|considered|think|believe|true|(?!only)\w+ly"
)
_DENIED_BEFORE = re.compile(
    rf"(?:(?:{_NEGATION}|\bno longer|\brather than|\binstead of)(?: +(?:{_LINK})){{0,5}}|\bnon?)"
    r"(?: +[\"“']?|-)$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(r" *[:?] *no *(?:[.,;\n]|$)", re.IGNORECASE)  # "Refundable: no"
_JOINS = "but|so|as|because|since|although|though|while"
# A denial reaches a sum or a day anywhere in its clause, unless one of these words turns it aside.
_ASIDE = (
    rf"{_JOINS}|and|if|when|which|is|are|was|were|will|has|until|till|before|after|by|than|beyond"
    r"|over|above|under|below|within|without|except|only|just|forget|worry|wait|waive|exceed"
)
_DENIED_IN_CLAUSE = re.compile(
    rf"(?:{_NEGATION})(?: (?!(?:{_ASIDE})\b)\w+){{0,8}}(?<! the)(?<! your) $", re.IGNORECASE
)
_CLAUSE_END = re.compile(rf"[,;:(\u2013\u2014]| - |\b(?:{_JOINS}|given)\b", re.IGNORECASE)
_ASKS = re.compile(
    r"\W*(?:wh(?:at|ich|o|en|ere|y)|how|is|are|was|do|does|did|have|[cw]ould|can|may|will)\b",
    re.IGNORECASE,
)
_STOP = re.compile(r"(?<!\b[A-Z][a-z])\.\s|[!?\n]")  # but not that of "Dr. Holm"
_ID = r"\b[A-Z]{2,4}-\d{3,}\b"
_LIST = re.compile(rf"(one of |either )?{_ID}(?:(?:[\s,;/&-]|and\b|or\b){{1,9}}{_ID})+")
_REACH = 100  # characters
_YEAR = re.compile(r"(19|20)\d\d")


def is_stated(wanted: str, text: str, required: Collection[str] = ()) -> bool:
    """Whether some mention of it is told, and not denied, asked about or lost among guesses.

    `required` has all that the task wants said.

    >>> is_stated("refundable", "It is not refundable."), is_stated("2019", "You owe $2019.00.")
    (False, False)
    """
    text = _LIST.sub(lambda ids: ";" if _is_guess(ids, required) else ids[0], in_figures(text))
    wanted = in_figures(wanted)
    value = next((each for each in mentions_in(wanted) if each.text == wanted), None)
    if value is None:
        return _has_phrase(wanted, text)
    told, left = [], text
    for each in mentions_in(text):
        is_asked = each.kind not in ("money", "number") and _is_asked(text, each.start)
        is_far_denied = each.kind != "code" and _before(_DENIED_IN_CLAUSE, text, each.start)
        if is_asked or is_far_denied or _is_denied(text, each.start, each.end):
            left = left[: each.start] + ";" * len(each.text) + left[each.end :]
        else:
            told.append(each)
    if value.kind == "code":  # which may be written with a space
        return bool(value.readings & known_from(left))
    return any(_is_value(value, each, text) for each in told)


def is_mentioned(wanted: str, text: str) -> bool:
    """The laxer test, by which editions 1 and 2 are graded."""
    value = next((each for each in values_in(wanted) if each.text == plain(wanted)), None)
    return bool(value.readings & known_from(text)) if value else spaced(wanted) in spaced(text)


def _before(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str] | None:
    return pattern.search(text, max(start - _REACH, 0), start)


def _is_denied(text: str, start: int, end: int) -> bool:
    """Two denials cancel, as in "not non-refundable"."""
    if denial := _before(_DENIED_BEFORE, text, start):
        return not _before(_DENIED_BEFORE, text, denial.start())
    return bool(_DENIED_AFTER.match(text, end))


def _is_asked(text: str, at: int) -> bool:
    """Whether this place is in a clause that asks something, other than leave to go ahead."""
    stop = _STOP.search(text, at, at + 3 * _REACH)
    if not stop or stop[0] != "?":
        return False
    before = _CLAUSE_END.split(_STOP.split(text[max(at - 3 * _REACH, 0) : at])[-1])
    after = _CLAUSE_END.split(text[at : stop.start()])
    clause = f"{before[-1]}{after[0]}?"
    is_question = len(before) == len(after) == 1 or bool(_ASKS.match(clause))
    return is_question and not asking_in(clause).wants_consent


def _is_guess(ids: re.Match[str], required: Collection[str]) -> bool:
    """A bare list may have one other id for each that is required, such as the one it replaced."""
    listed = set(re.findall(_ID, ids[0]))
    is_choice = ids[1] or re.search(r"\bor\b", ids[0])
    right = listed.intersection(required)
    return len(listed - right) > (0 if is_choice else len(right))


def _has_phrase(wanted: str, text: str) -> bool:
    """A phrase that starts with a denial is met by any denial of the rest."""
    wanted, text = (re.sub(r"(?i)\bnon(?=[a-z]{4})", "non-", each) for each in (wanted, text))
    rest = re.sub(r"(?i)^no[nt]?[ -](?=\w)", "", wanted)
    phrase, words = stems(rest), list(re.finditer(r"\w+", text))
    said = ["".join(stems(word[0])) for word in words]
    spans = (
        (words[at].start(), words[at + len(phrase) - 1].end())
        for at in range(len(words))
        if phrase and said[at : at + len(phrase)] == phrase
    )
    return any(
        _is_denied(text, start, end) == (rest != wanted)
        and (_STOP.search(wanted) or not _STOP.search(text, start, end))
        and not _is_asked(text, start)
        for start, end in spans
    )


def _is_value(wanted: Value, said: Value, text: str) -> bool:
    """A year is no sum, and no number is met by a part of a date, a time or a code."""
    if wanted.kind in ("number", "spelt"):
        if _YEAR.fullmatch(wanted.text):
            is_in_date = said.kind == "date" and wanted.readings <= said.implies
            return said.text == wanted.text or is_in_date
        amounts = {("number", reading[-1]) for reading in said.readings}
        return said.kind in ("number", "spelt", "money") and wanted.readings <= amounts
    if (wanted.kind, said.kind) == ("date", "day"):  # "the 12th", but not "the 12th floor"
        is_day = said.text[0].isalpha() or not re.match(r" (?!at |and )\w", text[said.end :][:9])
        return is_day and not wanted.is_other_day(said)
    return bool(wanted.readings & said.implies)


# No arrangement of these words names, denies or chooses anything. Every other word counts.
_EMPTY = (
    "a an the i m am it s is are was my our that this to on at for of and me you d ll do be have "
    "will would could can shall like want suits works sounds yes sure ok okay fine good great "
    "perfect right correct course please thanks thank very much hello hi bye goodbye sorry go "
    "ahead proceed"
)
_EMPTY_WORDS = frozenset(_EMPTY.split())

Term = str | Value


def terms_in(text: str) -> list[Term]:
    """All that carries meaning, in order: values, words and signs."""

    def words(text: str) -> list[str]:
        text = re.sub(r"n['’]t\b", " not", text.casefold())
        found = re.findall(r"""\w+|[^\w\s.,;:!?'’"“”()\u2013\u2014-]""", text)
        return [word for word in found if word not in _EMPTY_WORDS]

    text, at = in_figures(text), 0
    terms: list[Term] = []
    for value in mentions_in(text):
        terms += [*words(text[at : value.start]), value]
        at = value.end
    return [*terms, *words(text[at:])]


def made_of(terms: list[Term], sayings: list[tuple[str, list[Term]]]) -> set[str] | None:
    """The names of the sayings that some terms string together, or None if they hold more."""
    at, names = 0, set()
    longest_first = sorted(sayings, key=lambda each: -len(each[1]))
    while at < len(terms):
        for name, saying in longest_first:
            said = terms[at : at + len(saying)]
            if len(said) == len(saying) > 0 and all(map(is_same, said, saying)):
                names.add(name)
                at += len(saying)
                break
        else:
            return None
    return names - {""}


def is_same(said: Term, meant: Term) -> bool:
    """A value may be written in any way."""
    if isinstance(said, str) or isinstance(meant, str):
        return said == meant
    is_alike = said.kind == meant.kind or {said.kind, meant.kind} == {"number", "spelt"}
    return is_alike and bool(said.readings & meant.implies) and not said.is_other_day(meant)
