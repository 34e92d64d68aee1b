"""How well a masked language model thinks each candidate fills a short form's places."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.special import logsumexp

from streamer.abbreviations.learning import spelling
from streamer.abbreviations.learning.candidates import Pairs
from streamer.abbreviations.learning.corpus import Floats
from streamer.abbreviations.learning.features import Features
from streamer.abbreviations.learning.general_english import books, log_prior
from streamer.abbreviations.learning.language_model import LanguageModel, Prediction
from streamer.abbreviations.learning.statistics import CorpusStatistics

_MAX_GAPS_PER_ROUND = 3_000
"""This bounds the cost, at about a minute of CPU. The commonest short forms are read first."""
_MAX_GAPS_PER_FORM = 8
_WINDOW = 7
_MIN_COUNT = 3
_PLAUSIBLE = 0.03
_SETTLED = 0.9
_PROPOSALS = 4
_FIELD_SAMPLE = 200


class ContextFit:
    """The model's predictions for one corpus. A later round reads more of the uncertain forms."""

    def __init__(self, stats: CorpusStatistics, model: LanguageModel) -> None:
        self._stats, self._model = stats, model
        self._gaps: dict[int, list[Prediction]] = defaultdict(list)

    def read(self, pairs: Pairs, scores: Floats, expanded: Mapping[int, int]) -> None:
        """Read passages around the short forms, with their `expanded` neighbours spelled out."""
        stats, later = self._stats, bool(self._gaps)
        leading = pairs.ranks(scores) == 0
        best = dict(zip(pairs.shorts[leading].tolist(), scores[leading], strict=True))
        owners: list[int] = []
        gaps: list[tuple[str, str]] = []
        for short in sorted(best, key=lambda short: -stats.in_text[short]):
            count = int(stats.in_text[short])
            if later:
                wanted = count >= _MIN_COUNT and 0.1 < best[short] < _SETTLED
            else:
                wanted = best[short] >= _PLAUSIBLE or (
                    count >= _MIN_COUNT and not stats.is_word[short]
                )
            if wanted and len(gaps) < _MAX_GAPS_PER_ROUND:
                most = min(count.bit_length() + 1, _MAX_GAPS_PER_FORM)
                found = stats.text.gaps(short, most, later, _WINDOW, stats.words, expanded)
                owners += [short] * len(found)
                gaps += found
        for short, prediction in zip(owners, self._model.predict(gaps), strict=True):
            self._gaps[short].append(prediction)

    def has_read(self, short: int) -> bool:
        return short in self._gaps

    def proposals(self) -> list[tuple[int, str]]:
        """Words that the model expects in a short form's places, and that hold its letters."""
        found, is_word = [], self._stats.lexicon.is_word
        for short, gaps in self._gaps.items():
            written = self._stats.words[short]
            if self._stats.is_word[short] or "/" in written:
                continue
            votes: dict[str, float] = defaultdict(float)
            variants = spelling.letter_variants(written)
            for gap in gaps:
                for rank, word in enumerate(map(self._model.word, gap.top.tolist())):
                    fits = any(v[0] == word[0] and spelling.has_in_order(word, v) for v in variants)
                    if fits and len(word) > max(len(written), 3) and is_word(word):
                        votes[word] += 1 / (rank + 5)
            found += [(short, w) for w in sorted(votes, key=lambda w: -votes[w])[:_PROPOSALS]]
        return found

    def features(self, pairs: Pairs) -> Features:
        """A word of several pieces is scored by its first, and `model_pieces` says so."""
        model, words, lemmas = self._model, self._stats.words, self._stats.lexicon.lemmas
        field = [gaps[0] for gaps in self._gaps.values()][:_FIELD_SAMPLE]
        rows = []
        for short, longs in pairs.groups():
            gaps, written = self._gaps[short], words[short]
            top = model.log_probabilities(gaps, [gap.top[0] for gap in gaps]).diagonal().mean()
            own = model.pieces(written)
            itself = model.log_probabilities(gaps, own).mean() if len(own) == 1 else -20
            for long in (words[long] for long in longs):
                pieces = model.pieces(long) or [0]
                forms = [pieces[0], *model.pieces(lemmas.get(long, long))[:1]]
                fit = model.log_probabilities(gaps, forms)
                mean, anywhere = fit[:, 0].mean(), model.log_probabilities(field, forms[:1]).mean()
                rate = np.log(books().rate(model.word(pieces[0])))
                pooled = logsumexp(fit, axis=0).max() - np.log(len(gaps))
                lift = mean - rate
                posterior = log_prior(written, long) + lift
                compared = (mean, pooled, lift, mean - anywhere, posterior)
                rows.append((*compared, anywhere - rate, mean - top, mean - itself, len(pieces)))
        columns = np.array(rows).reshape(-1, 9).T
        names = ("mean", "pooled", "lift", "over_field", "posterior")
        others = ("field_lift", "over_top", "over_itself", "pieces")
        found = {f"model_{n}": values for n, values in zip(names + others, columns, strict=True)}
        found |= {f"model_{n}_margin": pairs.margin(found[f"model_{n}"] + 100) for n in names}
        return found | {"model_share": pairs.shares(found["model_posterior"])}
