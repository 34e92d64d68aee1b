"""Takes the closing, the signature and the legal notice off the end of a message.

A signature has no standard form, and a few more words cost less than a lost sentence. So only lines
that are recognised go, never all that follows them.
"""

import re
from itertools import groupby

from streamer.formats.cleaning.quotes import GREETING, RULE, joined
from streamer.formats.cleaning.reply_headers import MAX_LINE

_FORMAL = (
    r"(?:with )?(?:(?:my|all the|very) )?(?:best|kind(?:est)?|warm(?:est)?) (?:regards|wishes)"
    r"|(?:thanks (?:and|&) )?regards|(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?"
    r"|mit freundlichen grü(?:ß|ss)en|(?:viele|beste|liebe|freundliche) grü(?:ß|ss)e"
    r"|(?:bien )?cordialement|(?:un )?saludos?(?: cordiales)?|atentamente|atenciosamente"
    r"|(?:cordiali|distinti) saluti|met vriendelijke groet(?:en)?|med vänliga hälsningar"
    r"|pozdrawiam|с уважением"
)
_INFORMAL = (
    r"(?:many )?thank(?:s| you)(?: (?:again|a lot|(?:so|very) much))?(?: in advance)?"
    r"(?: for your (?:help|time|support|assistance))?|all the best|best|cheers|warmly|yours"
    r"|respectfully|cordially|take care|talk soon|thx|rgds|br|mfg|gruß|danke|merci|gracias"
)
_PHRASE = f"(?:{_FORMAL}|{_INFORMAL})"
_CLOSING = re.compile(rf"[\s*_]*+{_PHRASE}(?: ?[/|] ?{_PHRASE})?[\s*_]*+(?:[,.!-]++(.*))?$", re.I)
# The same on one line with the text, where a system has joined the lines.
_JOINED = re.compile(rf"(?<=[.?!]) (?:(?i:{_FORMAL})|Thanks|Cheers),(?: [A-Z][a-z]++){{1,2}}\Z")
_FOOTER = re.compile(
    r"""[\W_]*+(?: (?:sent|get)\ (?:from|with|via|using|outlook(?=\ for))\ (?:my\ )?[^.?!,]{0,25}
        (?:phone|pad|android|ios|mail|outlook|galaxy|blackberry|mobile|windows)\b(?:\ \w++){0,3}
      | von\ meinem\ .{2,30}\ gesendet | (?:envoyé\ de(?:puis)?\ mon|enviado\ d(?:esde\ mi|o\ meu)
      | inviato\ da|verstuurd\ vanaf\ mijn)(?:\ \w++){1,2}
      | please\ consider\ the\ environment[\w -]{0,40} )\W*+$""",
    re.I | re.X,
)
# A notice has one of these phrases and some more of either kind, and does not speak of its writer.
_NOTICE = re.compile(
    r"""\b(?: confidential | privileged | (?:intended|named)\ (?:recipient|addressee|only|solely)
    | registered\ (?:in|office) | rights\ reserved | you\ are\ receiving | vertraulich
    | disclaimer )""",
    re.I | re.X,
)
_LEGAL = re.compile(
    rf"""{_NOTICE.pattern} | \b(?: this\ (?:e-?mail|message|communication|transmission)
    | intended\ for | in\ error | attachments | notify\ (?:the\ sender|us) | prohibited
    | (?:un)?authori[sz]ed\ (?:use|review|to|and) | disclos | viruses | liability | regulated\ by
    | (?:company|vat|registered)\ (?:no\b|number|reg|address) | england\ (?:and|&)\ wales
    | copyright | unsubscribe | privacy\ (?:policy|notice) | empfänger | irrtümlich )""",
    re.I | re.X,
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b|\?(?!\w)")
_REQUEST = re.compile(
    r"\b(?:i|my|me|please|pls|needs?|needed|wants?|not|still|urgent|asap|ps|order|invoice"
    r"|bitte|ich|je)\b(?![.@]\w)|\?(?!\w)|n['’]t\b",
    re.I,
)
_CONTACT = re.compile(
    r"\w@\w|https?://|www\.|\w\.(?:com|org|net|io)\b|(?<![\w-])[+(0](?:[ ().-]{0,2}\d){8}"
    r"|\b\d{3}[ .-]\d{3}[ .-]\d{4}\b"
)
_ROLE = re.compile(
    r"\b(?:manager|director|head of|lead|officer|engineer|analyst|assistant|consultant|president"
    r"|specialist|coordinator|executive|administrator|founder|owner|partner|department|sales"
    r"|geschäftsführer|vp|ceo|cto|cfo|ltd|limited|inc|llc|llp|plc|gmbh|corp|university)\b| \| ",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?]\s++(?=[A-Z])")
_NAME_END = re.compile(r"[|,(•·–—<]| - ")
_NAME_PARTICLES = {"de", "van", "von", "der", "da", "di", "la", "bin", "al", "at", "of", "and"}
_MAX_SIGNATURE_LINES = 40
_SLOGAN_WORDS = 10


def without_signature(text: str) -> str:
    lines = text.splitlines()
    # The first line after the greeting is the message, whatever it looks like.
    said = (n for n, line in enumerate(lines) if line.strip() and not GREETING.match(line))
    start = max(next(said, len(lines)) + 1, len(lines) - 2 * _MAX_SIGNATURE_LINES)
    kept = lines[:start] + _without_notices(lines[start:], lines[start - 1 : start])
    for at in range(start, len(kept)):
        if length := _signature_length(kept, at):
            after = joined(kept[at + length :])
            return "\n\n".join(filter(None, [joined(kept[:at]), after]))
    return _JOINED.sub("", text if kept == lines else joined(kept))


def _without_notices(lines: list[str], before: list[str]) -> list[str]:
    kept: list[str] = []
    for _, group in groupby(lines, lambda line: bool(RULE.match(line))):
        paragraph = [line for line in group if not _FOOTER.match(line[:MAX_LINE])]
        is_announced = joined(before + kept).endswith(":")
        kept += [] if _is_notice(" ".join(paragraph)) and not is_announced else paragraph
    return kept


def _is_notice(text: str) -> bool:
    if not _NOTICE.search(text) or _FIRST_PERSON.search(text):
        return False
    phrases = {phrase.lower() for phrase in _LEGAL.findall(text)}
    others = [each for each in _SENTENCE_END.split(text) if not _LEGAL.search(each)]
    needed = 3 if others or len(text.split()) < _SLOGAN_WORDS else 2
    return len(phrases) >= needed and not any(map(_REQUEST.search, others))


def _signature_length(lines: list[str], at: int) -> int:
    """How many lines from here on are a signature."""
    line, is_paragraph = lines[at], bool(RULE.match(lines[at - 1]))
    filled = [(n + 1, each) for n, each in enumerate(lines[at:]) if not RULE.match(each)]
    ends, rest = [n for n, _ in filled], [each for _, each in filled]
    if line == "-- ":
        count = max(_contact_card_length(rest, is_set_off=True), _fragments_length(rest))
        return ends[count - 1] if count else 0
    if RULE.match(line) or len(line) > MAX_LINE:
        return 0
    closing = _CLOSING.match(line)
    if closing and (closing[1] or "").strip():
        count = _signed_length([closing[1].strip(), *rest[1:]])
    elif closing or (is_paragraph and _is_other_closing(rest)):
        count = _signed_length(rest[1:])
        count += bool(count or len(rest) == 1)
    elif is_paragraph and not joined(lines[max(0, at - 9) : at]).endswith(":"):
        count = _contact_card_length(rest, is_set_off=any(map(str.strip, lines[at - 1 : at])))
        count *= count == len(rest) and any(map(_ROLE.search, rest)) and _has_contact(rest)
    else:
        return 0
    return ends[count - 1] if count else 0


def _is_other_closing(lines: list[str]) -> bool:
    """`Have a good weekend,` and a name."""
    first = lines[0].rstrip()
    is_wish = re.match(r"(?:Have a|Looking forward|Enjoy|Hope|Speak|See you|Stay) ", first)
    return bool(is_wish) and first.endswith(",") and len(first.split()) <= 6 and len(lines) > 1


def _signed_length(lines: list[str]) -> int:
    """Of the lines after a closing. `Thanks, Sam.` closes nothing if the message goes on."""
    count = _contact_card_length(lines, is_set_off=True)
    goes_on = count < len(lines) and not re.match(r"\s*+P\.?\s?S\b", lines[count], re.I)
    return 0 if goes_on and not _has_contact(lines[:count]) else count


def _contact_card_length(lines: list[str], is_set_off: bool) -> int:
    """A name, and the lines down to its last role or address. A firm's slogan may end them."""
    if not lines or not _is_name(lines[0]):
        return 0
    count = 1
    for number, line in enumerate(lines[1:], 2):
        if not _is_fragment(line):
            break
        count = number if _CONTACT.search(line) or _ROLE.search(line) else count
    if is_set_off and count == len(lines) - 1 and any(map(_ROLE.search, lines[:count])):
        count += len(lines[-1].split()) <= _SLOGAN_WORDS and not _REQUEST.search(lines[-1])
    return count


def _fragments_length(lines: list[str]) -> int:
    return len(lines) if all(_is_fragment(line, most_words=4) for line in lines) else 0


def _has_contact(lines: list[str]) -> bool:
    return any(map(_CONTACT.search, lines))


def _is_name(line: str) -> bool:
    """One word, or capitalised words, which a title or a company may follow."""
    words = _NAME_END.split(line.strip(" *_-~"), 1)[0].split()
    are_names = all(
        word in _NAME_PARTICLES or (word[0].isalpha() and not word[0].islower()) for word in words
    )
    has_marks = any(mark in "".join(words) for mark in "?!:0123456789。")
    is_shouted = len(words) > 1 and line.isupper()
    is_name = (are_names and not has_marks and not is_shouted) or line.strip().isalpha()
    return 0 < len(words) <= 4 and len(words[0]) <= 20 and is_name and _is_fragment(line)


def _is_fragment(line: str, most_words: int = 2) -> bool:
    """Whether it is no sentence: it asks for nothing, and has few words in lower case."""
    words = (word.strip(".,!") for word in line.split())
    lower = sum(w.isalpha() and w.islower() and w not in _NAME_PARTICLES for w in words)
    is_sentence = lower > most_words or (lower and line.rstrip().endswith((".", "!")))
    return len(line) <= MAX_LINE and not is_sentence and not _REQUEST.search(line)
