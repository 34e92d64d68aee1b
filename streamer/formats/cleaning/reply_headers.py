"""Recognises the lines with which mail programs introduce an earlier message.

People write such lines too: "On 3 March your courier said:". So a header needs the detail that only
a program gives. Patterns are tried on lines of bounded length, so the cost is linear.
"""

import re
from typing import NamedTuple

MAX_LINE = 300
"""A longer line is prose, never a header or part of a signature."""

_WROTE = re.compile(
    r"\b(?:wrote|writes|quoting|schrieb|zitat von|a écrit|escribió|va escriure|escreveu|ha scritto"
    r"|a scris|schreef|geschreven|skrev|skreiv|kirjoitti|kirjutas|napisał|napisała|napisao|pisze"
    r"|napsal|napísal|írta|yazdı|menulis|đã viết|έγραψε|написал|написала|пишет|пише)\b"
    r"|写道|寫道|작성|のメール|のメッセージ|書きました|كتب|כתב|เขียนว่า|ने लिखा",
    re.I,
)
_SAID = re.compile(r"\b(?:said|replied|commented)\b")
_NARRATIVE = re.compile(
    r"\b(?:I|[Mm]y|me|[Ww]e|us|you|[Yy]our|[Oo]ur|[Tt]he|[Tt]his|that|to|from|for|by|back|ich|mir"
    r"|mein\w*|uns|Ihre?|je|j|[Vv]otre|mon|usted|mij|jullie|uw"
    r"|and|but|is|was|it|not|when|[Pp]lease)\b(?![.@-]\w)"
)
_AFTER_OWN_WORDS = re.compile(r"^\D*?(?:[a-z]{2}[.!?] [A-Z]|\w\W++(?:On|Am|Le|El|Op|Il) )")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[/.-]\d\d?[/.-]\d|\d-[A-Za-z]{3}-\d")
_TIME = re.compile(r"\d:\d\d|\d\d[.h]\d\d(?![./\d])")
_ADDRESS = re.compile(r"\w@[\w-]++\.\w")
_BRACKETED_ADDRESS = re.compile(r"[<(\[]\s?(?:mailto:)?[^\s<>@]++@[\w.-]++\s?[<>)\]]")
# Times as people hardly write them: `On Fri, `, `17/05/2024 09:30`, `09:30:00`, `2024, at 9:30`.
_PROGRAM_TIME = re.compile(r"On \w{3}, |\d[/.-]\d++,? \d\d?:\d\d|:\d\d:\d\d|\d{4}, at \d\d?:")
_STARTS_ATTRIBUTION = re.compile(
    r"\W*+(?:(?:On|Am|Le|El|Em|Il|Op|Den|W dniu|Dnia|Dne|Pada|Vào|In a message)\s|\S{2,5} \d|\d|在)"
)
_ATTRIBUTION_ENDS = (":", "：", ">", "---", "wrote")
_GROUPWISE = re.compile(r">>> .*\d:\d\d.* >>>\s*+$")
_ORIGINAL = (
    r"(?:original|reply|previous) (?:message|e-?mail)|original(?:-?nachricht)?|message d.origine"
    r"|(?:ursprüngliche|antwort) nachricht|(?:message|mensaje|mensagem) original"
    r"|messaggio originale"
    r"|(?:oorspronkelijk|origineel) bericht|ursprungligt meddelande|oprindelig \w+|元のメッセージ"
    r"|opprinnelig melding|alkuperäinen viesti|wiadomość oryginalna|původní (?:zpráva|e-mail)"
    r"|исходное сообщение|原始邮件|원본 메시지"
)
_ABOVE = "(?:please )?(?:(?:type|write) your )?reply above this line"
_DELIMITER = re.compile(rf"(?:\W*+{_ABOVE}|[\s>*]*+[-‐_=]{{2,}}+\s*+(?:{_ORIGINAL}))[\W_]*+$", re.I)
_FORWARDED = re.compile(
    r"forwarded|weitergeleitet|transféré|transmis|réexpédié|reenviado|encaminhada|inoltrato"
    r"|doorgestuurd|vidarebefordr|videresend|przekaz|přepos|välitetty|továbbított|redirecționat"
    r"|iletil|пересыл|переадрес|перенаправ|转发|転送|전달",
    re.I,
)
FORWARD_SUBJECT = re.compile(
    r"\W*(?:[\w #-]{1,30}\]\W*)*(?:fwd?|wg|tr|rv|enc|i|vb|vs|vl|pd|doorst|videresend|ilt"
    r"|转发|轉寄|転送|전달|пересл\.?)\s?[:：]",
    re.I,
)
_REPLY_SUBJECT = re.compile(r"\W*+(?:re|aw|sv|antw|odp|res|r|回复|答复)\s?[:：]", re.I)
_FIELD = re.compile(r"[\s*>]*+(\w[\w .-]{0,20}?)[\s*]{0,3}[:：](.*)")
_FIELD_NAMES = {
    "from": "from|von|de|da|van|från|fra|od|от|от кого|від|lähettäjä|feladó|kimden|de la|από|dari"
    "|发件人|寄件者|差出人|보낸 사람",
    "sent": "sent|gesendet|envoyé|envoyé le|enviado|enviada|enviado el|enviada em|inviato|verzonden"
    "|skickat|sendt|lähetetty|wysłano|wysłane|odesláno|elküldve|küldve|gönderildi|trimis|στάλθηκε"
    "|dikirim|отправлено|надіслано|发送时间|寄件日期|送信日時|보낸 날짜",
    "date": "date|datum|fecha|data|dato|päivämäärä|tarih|дата|日期|时间|日付|날짜",
    "to": "to|an|à|a|para|pour|aan|till|til|vastaanottaja|do|komu|címzett|kime|către|кому|收件人"
    "|宛先|받는 사람",
    "subject": "subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|ämne|emne|aihe|temat"
    "|předmět|tárgy|konu|subiect|θέμα|subjek|тема|主题|主旨|件名|제목",
    "other": "cc|bcc|kopie|reply-to|antwort an|importance",
    "form": "name|e-mail|email|phone|message|message body|nachricht|comment|description|amount",
}
_FIELD_KINDS = {name: kind for kind, names in _FIELD_NAMES.items() for name in names.split("|")}
_SEPARATOR = re.compile(r"\s*+-{8,}+\s*+$")
# A help desk's history says who wrote and when, with no verb: `Ann Lee, 4 Jun 2024, 17:41`.
_BYLINE = re.compile(
    r"(?=.*\b20\d\d\b)(?=.*\d:\d\d)(?!.*\b[a-z]{4,}\b[^.@])(?!Update|Edit)[A-Z][^\d,]++,.{,60}$"
)
_MAY_START = re.compile(r"[:：@#]|--|__|==|\d\d|above|ABOVE")
_MAX_HEADER_LINES = 16
# Every header has one of these. Each starts with a literal, which is quick to search for.
_ADDRESS_HINT = re.compile(r"@(?<=\w@)[\w-]++\.[^\W\d]")
_COLON_HINT = re.compile(
    rf""":(?: (?<=\d:)\d\d[^\n]{{0,120}}?(?:wrote|>>>|:[ \r]*+\n) | \s++>
    | [^\n]{{0,300}}+\s++\**+(?=[^\n:]{{2,9}}:)(?i:{_FIELD_NAMES["subject"]})[\s*]{{0,3}}: )""",
    re.X,
)
_DELIMITER_HINT = re.compile(
    rf"-(?=-)-(?: ?(?=\w)(?i:{_ORIGINAL}|{_ABOVE}|forwarded)|\r?\n\s*+[A-Z][^\n]{{0,80}}\d:\d\d)"
)


class ReplyHeader(NamedTuple):
    length: int
    """In lines."""
    subject: str = ""


def may_have_header(text: str) -> bool:
    """A quick test that most plain text fails."""
    return bool(
        (":" in text and _COLON_HINT.search(text))
        or ("@" in text and _ADDRESS_HINT.search(text))
        or ("-" in text and _DELIMITER_HINT.search(text))
        or ("#" in text and "-#" in text)
        or "：" in text
    )


def reply_header(lines: list[str], at: int) -> ReplyHeader | None:
    """The header that starts at this line."""
    line = lines[at]
    if len(line) > MAX_LINE or not _MAY_START.search(line):
        return None
    if _DELIMITER.match(line) or _GROUPWISE.match(line) or _is_history(lines, at):
        return ReplyHeader(1)
    return (_field_block(lines, at) if _FIELD.match(line) else None) or _attribution(lines, at)


def forward_header(lines: list[str], at: int) -> ReplyHeader | None:
    """`--- Forwarded message ---` or `Begin forwarded message:`, with the fields below it."""
    line = lines[at].strip()
    if not (line.endswith(("--", ":")) and len(line) <= MAX_LINE and _FORWARDED.search(line)):
        return None
    below = [each.lstrip("> ") for each in lines[at + 1 : at + _MAX_HEADER_LINES]]
    blank = next((n for n, each in enumerate(below) if each.strip()), 0)
    length, fields = _fields(below[blank:])
    if line.endswith("--") or ("from" in fields and not _NARRATIVE.search(line)):
        return ReplyHeader(1 + blank + length, fields.get("subject", ""))
    return None


def is_quoted_next(lines: list[str], at: int) -> bool:
    following = next((line for line in lines[at : at + 4] if line.strip()), "")
    return following.lstrip().startswith((">", "| "))


def _is_history(lines: list[str], at: int) -> bool:
    is_separator = _SEPARATOR.match(lines[at])
    if not (is_separator or "@" in lines[at]):
        return False
    following = [each[:MAX_LINE].strip() for each in lines[at + 1 : at + _MAX_HEADER_LINES]]
    first = next(filter(None, following), "")
    if is_separator:
        return bool(_BYLINE.match(first))
    # Lotus Notes writes the sender, the time, and then each field's name on a line of its own.
    return "To" in following and "Subject" in following and bool(_TIME.search(lines[at] + first))


def _attribution(lines: list[str], at: int) -> ReplyHeader | None:
    """`On 17 May 2024, Ann <ann@example.com> wrote:`, which may be wrapped."""
    found = None
    for length in (1, 2, 3) if _STARTS_ATTRIBUTION.match(lines[at]) else (1,):
        part = [line[:MAX_LINE].strip() for line in lines[at : at + length]]
        if len(part) < length or (length > 1 and not _is_wrapped(part)):
            break
        text = " ".join(part)
        if text.endswith(_ATTRIBUTION_ENDS) and _is_attribution(text, lines, at + length):
            found = ReplyHeader(length)
            if text.endswith((":", "：")):
                break
    return found


def _is_attribution(text: str, lines: list[str], end: int) -> bool:
    wrote, date = _WROTE.search(text), _DATE.search(text)
    address, bracketed = _ADDRESS.search(text), _BRACKETED_ADDRESS.search(text)
    is_marked = is_quoted_next(lines, end)
    if _AFTER_OWN_WORDS.search(text) and not _STARTS_ATTRIBUTION.match(text):
        return False
    if wrote and date and (bracketed or is_marked) and " I " not in text and " to " not in text:
        return True
    if date and bracketed and _TIME.search(text) and re.search(r"\d(?: [AP]M)? from ", text):
        return True  # Mail.ru
    if _NARRATIVE.search(text):
        return False
    if is_marked:
        return bool(wrote or (date and (address or _SAID.search(text))) or bracketed)
    if not wrote:
        return bool(date and bracketed and text.endswith((":", "：")))
    has_time = _TIME.search(text) and _PROGRAM_TIME.search(text)
    return bool(bracketed or (date and (address or has_time)))


def _is_wrapped(lines: list[str]) -> bool:
    """A request may start with `On` and a date too, but the next line then has its own date."""
    first, last = lines[0], lines[-1]
    is_dated = _DATE.search(re.sub(r"(?<!\S)[^\s@]++@", "", last))
    is_open = _DATE.search(first) and not first.endswith(("?", "!", "."))
    return bool(is_open and last and not is_dated and not last.startswith("> "))


def _field_block(lines: list[str], at: int) -> ReplyHeader | None:
    length, fields = _fields(lines[at : at + _MAX_HEADER_LINES])
    return ReplyHeader(length, fields.get("subject", "")) if _is_mail(fields) else None


def _fields(lines: list[str]) -> tuple[int, dict[str, str]]:
    """How many lines at the top are fields such as `From:`, and their values by kind."""
    fields: dict[str, str] = {}
    length = gap = 0
    for number, line in enumerate(lines, 1):
        field = _FIELD.match(line[:MAX_LINE])
        kind = field and _FIELD_KINDS.get(field[1].lower())
        if not (fields or kind) or gap > (1 if "subject" in fields else 2):
            break
        if field and kind:
            fields.setdefault(kind, field[2])
        if kind and kind != "form":
            length, gap = number, 0
        elif not field or gap:
            gap += 1
    return length, fields


def _is_mail(fields: dict[str, str]) -> bool:
    """A journey, a receipt or a web form has some of a mail's fields too."""
    if "from" not in fields or ("form" in fields and not fields.keys() >= {"sent", "subject"}):
        return False
    if "subject" not in fields:
        return "to" in fields and "@" in fields["from"] and ":" in fields.get("sent", "")
    is_dated = "to" in fields and _TIME.search(fields.get("date", ""))
    return bool("sent" in fields or is_dated or _REPLY_SUBJECT.match(fields["subject"]))
