"""Generated feeds whose subjects are known."""

import random

from streamer.values.document import Document

DAY = 86_400 * 10**6
START = 19_000 * DAY
WORDS = {
    "billing": "invoice refund charge payment receipt overcharged tax discount price subscription",
    "login": "password login locked reset account username signin token expired verification",
    "shipping": "parcel courier delivery tracking warehouse delayed address package customs van",
    "battery": "battery lithium swollen overheating smoke charger melted sparks burning casing",
}
FILLER = """please today again help team thanks urgent customer order morning week still really
problem issue question need want call note since never always yesterday soon kindly regards"""
STEADY = ("billing", "login", "shipping")


def reports(subject, number, days, seed=0):
    """Spread at random over these days. Each id starts with the subject."""
    chance = random.Random(f"{subject} {days} {seed}")

    def report(n):
        words = chance.sample(WORDS[subject].split(), 4) + chance.sample(FILLER.split(), 6)
        time = START + chance.choice(days) * DAY + chance.randrange(DAY)
        return Document(f"{subject}-{days[0]}-{n}", " ".join(chance.sample(words, 10)), time=time)

    return [report(n) for n in range(number)]


def steady(seed=0, each=200):
    return [d for subject in STEADY for d in reports(subject, each, range(22), seed)]


def with_new_subject():
    return steady() + reports("battery", 15, [21])


def rows(documents):
    return [{"id": d.id, "text": d.text, **d.attributes()} for d in documents]
