"""The periods of the subjects' charts."""

from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamer.discovery.term_matrix import Mask
from streamer.evaluation.trend import describe_period
from streamer.values.periods import Period, period_end, period_start
from streamer.values.times import as_datetime, as_microseconds

_MAX_PERIODS = 48
_HOURS: dict[Period, int] = {"hour": 1, "day": 24, "week": 168}


class Chart:
    """The shortest periods that cover the documents, or else the last months."""

    def __init__(self, times: NDArray[np.float64]) -> None:
        self._starts: list[datetime] = []
        self._by: Period = "month"
        edges: list[int] = []
        if len(dated := times[~np.isnan(times)]):
            # A time far outside the others is a wrong date.
            low, high = np.quantile(dated, [0.01, 0.99], method="nearest")
            dated = dated[(dated >= 2 * low - high) & (dated <= 2 * high - low)]
            hours = np.ptp(dated) / 3600e6 / (_MAX_PERIODS - 1)
            self._by = next((by for by, length in _HOURS.items() if hours <= length), "month")
            edges = [as_microseconds(period_end(self._start(dated.max()), self._by))]
            while edges[0] > dated.min() and len(self._starts) < _MAX_PERIODS:
                self._starts.insert(0, self._start(edges[0] - 1))
                edges.insert(0, as_microseconds(self._starts[0]))
        self._places = np.searchsorted(edges, times, side="right")

    def counts(self, members: Mask) -> list[int]:
        periods = len(self._starts)
        counts = np.bincount(self._places[members], minlength=periods + 1)
        return list(map(int, counts[1 : periods + 1]))

    def periods(self, members: Mask) -> list[dict[str, Any]]:
        counted = zip(self._starts, self.counts(members), strict=True)
        return [describe_period(start, self._by) | {"documents": n} for start, n in counted]

    def _start(self, time: float) -> datetime:
        return period_start(as_datetime(int(time)), self._by)
