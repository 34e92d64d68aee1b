"""The text that a reader of some HTML would see.

Tags are scanned, and no tree is built. HTML5's tree construction takes quadratic time on nested or
misnested elements, in every parser that follows the standard, and so does Python's own parser on
unclosed tags. No pattern here looks past the next `<` unless it consumes what it has seen.
"""

import html
import re
from collections import Counter
from html.entities import html5

_TEXT_ELEMENTS = (
    "a|b|blockquote|body|center|code|details|div|em|font|h[1-6]|head|html|i|li|ol|p|pre|s|small"
    "|span|strike|strong|style|sub|summary|sup|table|td|th|tr|u|ul"
)
# Any other name, as in `List<String>` or a pasted piece of XML, is text.
_ELEMENTS = (
    f"{_TEXT_ELEMENTS}|abbr|address|area|article|aside|base|bdi|big|br|button|caption|cite|col"
    "|colgroup|dd|del|dl|dt|figcaption|figure|footer|form|header|hr|iframe|img|input|ins|kbd|label"
    "|link|main|map|mark|meta|nav|nobr|noscript|option|picture|q|section|select|source|svg|tbody"
    "|template|textarea|tfoot|thead|time|title|tt|video|wbr|xml|[a-z]++[:-][a-z0-9:-]++"
)
_EVIDENCE = re.compile(
    rf"""<(?:/(?:{_TEXT_ELEMENTS})|[bh]r\s*+/?|(?:br|hr|img|p|div)\s[^<>=]*+=[^<>]*+
    |(?<![^.!?>]<)p)>""",
    re.I | re.X,
)
_BEFORE_MENTION, _AFTER_MENTION = tuple(" \"'("), re.compile(r"""["'),.?]| [a-z]""")
_STARTS_AS_PAGE = re.compile(
    rf"[\s\ufeff]*+<(?:!doctype|\?xml|(?:meta|{_TEXT_ELEMENTS})[\s>])", re.I
)
_HAS_LAYOUT = re.compile(r"<(?:br|p|div|li|tr|html|body)[\s/>]", re.I)
_TAG = rf"""<!--.*?(?:-->|(?P<open_comment>\Z))
    | <(?P<raw>style|script)(?:\s[^<>]*+)?>.*?(?:</(?P=raw)\s*+>|(?P<open_raw>\Z))
    | <[!?][^<>]*+>
    | <(?P<end>/?)(?P<name>{_ELEMENTS})(?=\s|/?>)
      (?P<attributes>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+)>"""
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`", re.S)
# Left to `re`'s own cache, since compiling these would slow the start of every command.
_PAGE_TOKEN = f"(?isx)(?=<)(?:{_TAG})"
_TEXT_TOKEN = f"(?isx)(?=[<`])(?:(?P<code>{_CODE.pattern})|{_TAG})"
_ENTITY = re.compile(r"&(?:#[0-9]{1,8};|#x[0-9a-f]{1,8};|[a-z][a-z0-9]{1,31};|nbsp)", re.I)
_HIDDEN = re.compile(r"""(?<![\w-])display\s*+:\s*+none|\shidden(?:=""|\s*+$|\s++[\w-]++=)""", re.I)
_SIGNATURE = re.compile(r"""\s(?:class|id)\s*+=\s*+["']?[\w -]{0,80}signature""", re.I)
# Mail programs mark their quotes in these ways. Editors use a `blockquote` to indent, too.
_CITED = re.compile(r"cite|quot|reply|border-left\s*+:[^;]{0,40}solid", re.I)
_INDENTED = re.compile(r"border\s*+:\s*+(?:none|medium)|indent", re.I)
_INVISIBLE = {"head", "title", "template", "noscript", "svg", "xml", "select"}
_PARAGRAPHS = {"p", "blockquote", "table", "ul", "ol", "dl", "pre", "hr"}
_PARAGRAPHS |= {"h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"div", "li", "tr", "dt", "dd", "address", "article", "aside", "caption", "center"}
_LINES |= {"details", "figure", "figcaption", "footer", "form", "header", "main", "nav"}
_LINES |= {"section", "summary"}
_CELLS = {"td", "th", "img", "button", "label", "input"}


def html_to_text(text: str, marks_signature: bool = False) -> str:
    """As in plain mail, quoted lines start with `> `, and `-- ` may precede the signature.

    Text that only mentions a tag stays as it is. So do the lines and the Markdown code of a text
    that has some markup but does not start with it.
    """
    if "<" not in text or not _has_markup(text):
        return _unescape(text)
    is_page = bool(_STARTS_AS_PAGE.match(text) and _HAS_LAYOUT.search(text))
    page, at = _Page(marks_signature, keeps_lines=not is_page), 0
    for token in re.finditer(_PAGE_TOKEN if is_page else _TEXT_TOKEN, text):
        if not is_page and token.lastgroup in ("code", "open_comment", "open_raw"):
            continue
        if token.start() > at:
            page.write(text[at : token.start()])
        at = token.end()
        if token["end"]:
            page.close(token["name"].lower())
        elif token["name"]:
            page.open(token["name"].lower(), token["attributes"])
    page.write(text[at:])
    return page.text()


def may_have_html(text: str) -> bool:
    """A quick test that plain text fails."""
    return bool(("<" in text and _EVIDENCE.search(text)) or ("&" in text and _ENTITY.search(text)))


def _has_markup(text: str) -> bool:
    """A closing tag or a break is evidence, unless it stands as a word: `use <br> here`."""
    if "`" in text and not _STARTS_AS_PAGE.match(text):
        text = _CODE.sub("code", text)
    for count, tag in enumerate(_EVIDENCE.finditer(text)):
        is_word = text.endswith(_BEFORE_MENTION, 0, tag.start()) or not tag.start()
        if count > 1 or not (is_word and _AFTER_MENTION.match(text, tag.end())):
            return True
    return False


class _Page:
    def __init__(self, marks_signature: bool, keeps_lines: bool) -> None:
        self._marks_signature = marks_signature
        self._keeps_lines = keeps_lines
        self._pieces: list[str] = []
        self._newlines = 0
        """To be written before the next word."""
        self._depths: Counter[str] = Counter()
        self._hidden: dict[tuple[str, int], int] = {}
        """Where each hidden element began. Its text goes only when it closes."""
        self._quote_depth = 0
        """That of the outermost open `blockquote` that is a quote, or 0."""
        self._has_quoted = False

    def open(self, name: str, attributes: str) -> None:
        if name == "br":
            self._newlines = min(self._newlines + 1, 2)
            return
        self._separate(name)
        if attributes.endswith("/"):
            return
        self._depths[name] += 1
        if name == "blockquote" and not self._quote_depth and self._is_quote(attributes):
            self._quote_depth, self._has_quoted = self._depths[name], True
        if self._marks_signature and not self._quote_depth and _SIGNATURE.search(attributes):
            self._pieces.append("\n--")
            self._newlines = 1
        if name in _INVISIBLE or _HIDDEN.search(attributes):
            self._hidden[name, self._depths[name]] = len(self._pieces)

    def close(self, name: str) -> None:
        if depth := self._depths[name]:
            self._depths[name] -= 1
            if name == "blockquote" and depth == self._quote_depth:
                self._quote_depth = 0
            del self._pieces[self._hidden.pop((name, depth), len(self._pieces)) :]
        self._separate(name)

    def write(self, text: str) -> None:
        keeps_lines = self._keeps_lines or self._depths["pre"]
        if self._newlines:  # `<br>` and the line break after it are one.
            text = text.removeprefix("\r").removeprefix("\n")
        for number, line in enumerate(text.split("\n") if keeps_lines else [text]):
            self._newlines = min(self._newlines + bool(number), 2)
            words = _unescape(line).replace("\n", " ")
            if (self._newlines or not self._pieces) and (words := words.lstrip()):
                self._pieces.append("\n" * self._newlines + "> " * bool(self._quote_depth))
                self._newlines = 0
            if words:
                self._pieces.append(words)

    def text(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        marks = self._marks_signature
        return "\n".join("-- " if marks and line == "--" else line for line in lines).strip()

    def _is_quote(self, attributes: str) -> bool:
        """A bare one counts after what may be a reply header, which `quotes` then judges."""
        if _CITED.search(attributes):
            return True
        follows_colon = "".join(self._pieces[-3:]).rstrip().endswith((":", "："))
        return not _INDENTED.search(attributes) and (follows_colon or self._has_quoted)

    def _separate(self, name: str) -> None:
        if name in _PARAGRAPHS or name in _LINES:
            self._newlines = max(self._newlines, 1 + (name in _PARAGRAPHS))
        elif name in _CELLS:
            self.write(" ")


def _unescape(text: str) -> str:
    """Only whole entities, so that the `&copy=1` of an address stays."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if "#" in entity[0] else html5.get(entity[0][1:], entity[0])
