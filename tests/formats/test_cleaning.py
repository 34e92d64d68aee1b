import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer import Model, Settings
from streamer.formats.cleaning.steps import clean_text, steps_that_apply
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.writing import document_message, label_message
from streamer.settings.input import InputSettings

ALL = ("html", "quotes", "signature")
DEFAULT = InputSettings().clean
TEXT = "My card was declined.\nWhy?"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<html><head><title>T</title><style>p{a:b}</style></head><p>a\n b<p>c</html>", "a b\n\nc"),
        ("<div>Re<b>fund</b> caf&eacute;s&nbsp;&amp; more</div>", "Refund cafés & more"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a b\nc"),
        ("a<br>b<BR/><br><br>c", "a\nb\n\nc"),
        (
            '<!DOCTYPE html><!-- <p>x --><a title="a > b" href=x>link</a><script>a<b</script>',
            "link",
        ),
        ('<div style="display: none"><div>Preview</div>x</div><div>Body</div>', "Body"),
        ('<p style="display:none">never closed<p>Body', "never closed\n\nBody"),
        ('<p class="overflow hidden x">Body</p>', "Body"),
        ("<p>Use &lt;b&gt;, ann <ann@example.com></p>", "Use <b>, ann <ann@example.com>"),
        ("<p>x</p><pre>a\nb</pre>", "x\n\na\nb"),
        ("<b>One</b>\nTwo", "One\nTwo"),
        ("Tom &amp; Jerry  ?a=1&copy=2", "Tom & Jerry  ?a=1&copy=2"),
        (
            "a<br>\nList<String> and `<b>x</b>`\nc <!-- d",
            "a\nList<String> and `<b>x</b>`\nc <!-- d",
        ),
    ],
)
def test_html_gives_what_a_reader_sees(markup, text):
    assert clean_text(markup, ["html"]) == text


@pytest.mark.parametrize(
    "text",
    [
        "List<String> if a < b and c > d, or my <script> tag",
        "Use <br> for a break, and close it with </div>.",
        "<p> tags are dropped",
        "It sends <order><title>Kettle</title></order> &notice; AT&T",
        "It fails on\n```\n<div>\n  <b>x</b>\n</div>\n```",
        "It broke at 10:00.\n\n> npm start\n> Error 51\n\nWhy?",
        "It broke.\n\nKind regards,\nAnn Lee",
    ],
)
def test_by_default_plain_text_is_untouched(text):
    document = RecordParser(InputSettings()).document(orjson.dumps({"text": text, "title": text}))
    assert (document.text, document.title, document.cleaned) == (text, text, False)


ANN = "Ann Lee <ann@example.com>"


@pytest.mark.parametrize(
    "quote",
    [
        f"On Fri, 17 May 2024 at 09:30, {ANN} wrote:\n\n> Earlier",
        "On Fri, May 17, 2024 at 9:30 AM Ann Lee <\nann@example.com> wrote:\nEarlier",
        f"On Fri, May 17, 2024 at 9:30 AM {ANN}\nwrote:\nEarlier",
        f"On Fri, 17 May 2024 09:30:00 +0100 {ANN} wrote\n\nEarlier",
        f"> On 17 May 2024, at 09:30, {ANN} wrote:\n> \n> Earlier",
        "On Fri, May 17, 2024 at 9:30 AM Ann Lee wrote:\nEarlier",
        "On 17/05/2024 09:30, Ann wrote:\nEarlier",
        "In a message dated 5/17/2024 9:30:00 A.M., ann@example.com writes:\nEarlier",
        f"Am 17.05.2024 um 09:30 schrieb {ANN}:\nEarlier",
        f"Le ven. 17 mai 2024 à 09:30, {ANN} a écrit\xa0:\nEarlier",
        f"pe 17. toukok. 2024 klo 9.30 {ANN} kirjoitti:\nEarlier",
        "17. mai 2024 kl. 09.30 skrev Ann <ann@example.com<mailto:ann@example.com>>:\nEarlier",
        f"пт, 17 мая 2024 г. в 09:30, {ANN}:\nEarlier",
        f"{ANN} 于2024年5月17日周五 09:30写道：\nEarlier",
        f"2024/5/17 {ANN}\n\n| Earlier\n| text",
        "Ann wrote:\n> Earlier\n> Begin forwarded message:\n> From: bob@example.com\n> Older",
        "Ann wrote:\n> A line that some program has broken just before\nits end.\n> Earlier",
        "-----Original Message-----\nEarlier",
        "________________\nFrom: Ann\nSent: Friday\nTo: Bob\nSubject: Card\n\nEarlier",
        "De : Ann\nEnvoyé : vendredi\nÀ : Bob\nObjet : Carte\n\nEarlier",
        "Od: Ann\nWysłano: piątek\nDo: Bob\nDW: Cy\nTemat: Karta\n\nEarlier",
        "Date: Fri, 17 May 2024 09:30\nSubject: Card\nFrom: ann@example.com\nTo: Bob\n\nEarlier",
        f"{ANN}\n17/05/2024 09:30\n\nTo\nBob\ncc\n\nSubject\nCard\n\nEarlier",
        "------------\n\nAnn Lee, May 17, 2024, 09:30 BST\n\nEarlier",
        f">>> {ANN} 5/17/2024 9:30 AM >>>\nEarlier",
        "---- On Fri, 17 May 2024 09:30:00 +0100 Ann wrote ----\nEarlier",
        "##- Please type your reply above this line -##\nEarlier",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_earlier_message_under_a_reply_header_goes_by_default(quote, newline):
    mail = f"{TEXT}\n\n{quote}".replace("\n", newline)
    assert clean_text(mail, DEFAULT) == clean_text(mail, ["quotes"]) == TEXT
    assert clean_text(mail, []) == mail


def test_quotes_takes_marked_lines_that_have_no_header():
    assert clean_text(f"{TEXT}\n\n> Earlier\n> text", ["quotes"]) == TEXT
    assert clean_text("<p>Why?</p><blockquote type=cite>Earlier</blockquote>", ALL) == "Why?"


@pytest.mark.parametrize(
    ("title", "own"),
    [
        ("FW: Card", "Urgent."),
        ("[Extern] WG: Karte", "Für dich."),
        ("RE: Card", "My answers are below in red."),
        ("", "Hi Bob,"),
        ("", "Can you take this?"),
        ("", "You sent me this:"),
    ],
)
def test_a_message_that_the_writer_forwards_or_answers_within_stays(title, own):
    header = f"From: {ANN}\nSent: Friday\nTo: Bob\nSubject: Card"
    mail = f"{own}\n\n{header}\n\n{TEXT}\n\n{header}\n\nEarlier"
    assert clean_text(mail, DEFAULT, title).split() == f"{own} {TEXT}".split()


@pytest.mark.parametrize("request_", ["Am I charged?", "On 17 May 2024 at 9:30 I paid twice"])
def test_a_request_that_starts_as_an_attribution_does_stays(request_):
    mail = f"{request_}\nOn Fri, 17 May 2024, Ann <ann@example.com> wrote:\nEarlier"
    assert clean_text(mail, ["quotes"]) == request_


def test_answers_between_and_below_quotes_stay():
    mail = "On 17 May 2024, Ann wrote:\n> Which card?\nThe blue one.\n> When?\nToday."
    assert clean_text(mail, DEFAULT) == "The blue one.\nToday."


def test_a_forwarded_message_stays_without_its_header_and_signature():
    header = "---- Forwarded message ----\nFrom: Bob <bob@example.com>\nSubject: Card\n"
    mail = f"See below.\n\nThanks,\nAnn\n\n{header}\n{TEXT}\n\nRegards,\nBob"
    assert clean_text(mail, ALL) == f"See below.\n\n{TEXT}"


@pytest.mark.parametrize(
    "signature",
    [
        "-- \nann, who likes cards",
        "Best regards,\nAnn Lee\nHead of Payments | Acme\nWe make paying easy for all of you.",
        "Thanks, Ann",
        "Thank you!",
        "Viele Grüße / Best regards\nAnn Lee",
        "Have a good weekend,\nann",
        "__________\nAnn Lee\nAcme Ltd\nwww.example.com\nWe make paying easy for all.",
        "Acme Ltd is registered in England and Wales,\nno. 01234567.",
        "Sent from my iPhone",
        "Ann Lee\nAcme Ltd\n+44 20 7946 0000",
        "This email and any attachments are confidential.\nIf you got it in error, delete it.",
    ],
)
def test_a_signature_goes(signature):
    assert clean_text(f"{TEXT}\n\n{signature}", ["signature"]) == TEXT


def test_what_follows_a_signature_stays():
    for signature in ("Sent from my iPhone", "Regards,\nAnn Lee\nann@example.com"):
        cleaned = clean_text(f"Help.\n\n{signature}\n\nAlso, block my card.", ALL)
        assert cleaned.split() == ["Help.", "Also,", "block", "my", "card."]
    typed_within = '<div>Hello.</div><div id="Signature"><div>Block my card.</div></div>'
    assert "Block my card." in clean_text(typed_within, ALL)
    assert clean_text("Help.\nCheers,\nAnn\nPS: it is blue", ALL) == "Help.\n\nPS: it is blue"


def test_mail_on_one_line_and_in_html():
    quote = "On Fri, 17 May 2024 at 09:30, Ann wrote:"
    assert clean_text(f"It broke. Kind regards, Bob Lee {quote} Earlier", ALL) == "It broke."
    signature = '<div class="gmail_signature"><div>bob of acme</div></div>'
    mail = f"<div>It broke.</div>{signature}<div>{quote}</div><blockquote><p>a<p>b</blockquote>"
    assert clean_text(mail, ALL) == "It broke."
    assert steps_that_apply(mail) == {"html", "replies", "signature"}


@pytest.mark.parametrize(
    "text",
    [
        "Thanks!\nBut now my card is blocked.",
        "It came.\nThanks!\nBut now my card is blocked.",
        "It came.\nThank you, but it does not work.",
        "Book this:\nFrom: London\nTo: Paris\nDate: 17 May",
        "Yesterday the bank wrote:\nyour card is blocked",
        "Fees for amounts\n> 100 dollars?",
        "Hello\n\nAcme Ltd\nwww.acme.com\nThey charged me twice for one order.",
        "Hello\nSent from my account, but it never arrived.",
        "Hello\n\nI got this email in error, and it is confidential.",
        "Hello\n\nThe log says\n------------\n2024-05-17 09:30 Payment failed for the card\nWhy?",
        "Hello\n\nIf the card is lost,\nwhat then?",
        "Hi Bob,\n\nThanks, Bob.\n\nThe card has not come.",
        "It came.\n\nThanks!\n\nNext Steps\nThe card is blocked.",
        "It came. Thanks, Bob. The card is blocked.",
        "It came.\n\nHowever,\nblocked",
        "Send it here:\n\nAnn Lee\nAcme Ltd\n020 7946 0000",
        "From the web form\n\nAnn Lee\nann@example.com\nBlock the card.",
        "From the web form\n\nFrom: ann@example.com\nSubject: Card\n\nBlock it.",
        "New ticket\n\nFrom: ann@example.com\nDate: 17 May 2024 09:30\nSubject: Card\n\nBlock it.",
        "PUMP 2 DOWN.\n\nSEAL LEAKING\nJOB 020240517\nPARTS ORDERED",
        "Hello.\nOn 17 May 2024 at 09:30 your agent wrote:\nit is sent.\nIt is not.",
        "It is late. On 17 May 2024 at 09:30, Ann wrote: it is sent. It is not.",
        "Hello.\nBlock the card. Ann wrote:\n> It is lost",
        "Hallo.\nKarte sperren Am 17.05.2024 um 09:30 schrieb Ann <ann@example.com>:\n> Gut",
        "Hello.\nOn 17 May 2024 at 09:30 I wrote to help@example.com:\nblock it.",
        "Hello.\n2024-05-17 09:30 Cannot deliver to <ann@example.com>:\nmailbox full",
        "The app said:\n> Card blocked\nWhy?",
        "Hello.\nOriginal message:\nBlock the card.",
        "Two things.\n--\nThe card is blocked.\n-- \nThe app is slow.",
        "Hello.\n\nThis email is confidential. Please block the card.",
        "> Only a quote",
        "Best regards",
        "  Two  spaces\r\nand a line ending.\r\n",
    ],
)
def test_what_only_looks_like_clutter_stays(text):
    assert clean_text(text, ALL) == text
    assert not steps_that_apply(text)


def test_a_text_is_cleaned_once_whichever_of_sender_and_daemon_has_the_setting():
    cleaning, plain = (RecordParser(InputSettings(clean=steps)) for steps in (ALL, ()))
    raw = orjson.dumps(
        {"text": "<p>Type &lt;b&gt;x&lt;/b&gt;</p>", "title": "A &amp;amp; B", "labels": []}
    )
    expected = cleaning.document(raw)
    assert (expected.text, expected.title) == ("Type <b>x</b>", "A &amp; B")
    for sender in (cleaning, plain):
        message = document_message("t", sender.document(raw))
        assert cleaning.document(message.value, None, message.headers) == expected
        message = label_message("t", sender.label(raw))
        assert cleaning.label(message.value, message.headers).document == expected
        assert cleaning.label(message.value).document == expected
        assert plain.label(message.value).document == plain.document(raw)


def test_spans_count_in_the_cleaned_text():
    model = Model(Settings(input={"clean": ALL}))
    model.import_glossary("short,long\nACFT,aircraft\nTD,touchdown\nAMP,ampere\n")
    rules = [{"text": "smoke", "weight": 20}]
    model.import_rules({"schema": 1, "profiles": [{"name": "fire", "rules": rules}]})
    explained = model.explain("<table><TD>Fumes &AMP; smoke in <b>ACFT</b></TD></table>")
    assert explained["expanded_text"] == "Fumes & smoke in AIRCRAFT"
    spans = [*explained["expansions"], *explained["profiles"][0]["rules"][0]["spans"]]
    assert [explained["cleaned_text"][s["start"] : s["end"]] for s in spans] == ["ACFT", "smoke"]


pieces = ["<p>", "</p>", "<blockquote>", "<", ">", "<!--", "&#", "9" * 9, ";", "\n", "\n\n", " "]
pieces += [
    "word",
    "From: a@b",
    "Subject: x",
    "On 2024",
    " wrote:",
    "Thanks,",
    "Ann",
    "--",
    "\ud7ff",
]


@given(st.lists(st.sampled_from(pieces)).map("".join))
def test_any_text_gives_some_valid_text(text):
    assert len(clean_text(text, ALL).encode()) <= 2 * len(text.encode())
    assert bool(clean_text(text, ["quotes", "signature"])) == bool(text)
