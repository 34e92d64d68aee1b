"""The lines that a form puts into most documents, which say nothing of any one of them."""

from collections import Counter
from collections.abc import Collection

from streamer.text.analyser import Analyser
from streamer.values.document import Document

_MIN_DOCUMENTS = 5


def template_terms(documents: Collection[Document], analyser: Analyser) -> frozenset[str]:
    """The terms of the lines that over half of the distinct texts share."""
    texts = {document.text for document in documents}
    counts = Counter(line for text in texts for line in set(map(str.strip, text.splitlines())))
    least = max(len(texts) // 2 + 1, _MIN_DOCUMENTS)
    shared = sorted(line for line, count in counts.items() if line and count >= least)
    each_line = (analyser.terms(Document("", line)) for line in shared)
    repeated = (t for t in analyser.terms(Document("", "\n".join(shared))) if "twice:" in t)
    return frozenset(repeated).union(*each_line)
