"""Write docs/settings.md and docs/metrics.md from the code. A test keeps them current."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

from prometheus_client.metrics import MetricWrapperBase

from streamer.runtime.metrics import Metrics
from streamer.settings import Settings
from streamer.settings.section import Section

DOCS = Path(__file__).parents[1] / "docs"

_SETTINGS = """\
# Settings

Flags override `STREAMER_*` variables, which override the TOML file given with `--config`. A
variable joins section and name with two underscores. An unknown name in the file is refused, and so
is a variable that nearly names a setting, such as `STREAMER_HTTP_TOKEN`.

```toml
brokers = "kafka-1:9092,kafka-2:9092"   # STREAMER_BROKERS, or --brokers

[learner]
workers = 4                             # STREAMER_LEARNER__WORKERS
```

All replicas of one application need the same `topics`, `input`, `rules` and `abbreviations`. When
the learner starts with other `rules` settings than before, it rebuilds every profile that is not
frozen.

`python -m tools.reference` writes this page.
"""

_METRICS = """\
# Metrics

`GET /metrics` serves these beside the `process_*` metrics of the daemon itself. No label holds a
document id, a word or a rule. Counters start at 0 in each process, and those of the learner move
only on the active one. [Operations](operations.md) has the dashboard and alerts that read them.

`python -m tools.reference` writes this page.

| Name | Kind | Labels | Meaning |
|---|---|---|---|
"""


def settings_page() -> str:
    lines = [_SETTINGS, "## Top level", "", *_table(Settings)]
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, Section):
            section = type(field.default)
            lines += [f"## `[{name}]`", "", inspect.cleandoc(section.__doc__ or ""), ""]
            lines += _table(section)
    return "\n".join(lines)


def _table(section: type[Section]) -> Iterator[str]:
    yield from ("| Setting | Default | Meaning |", "|---|---|---|")
    defaults, docstrings = section().model_dump(mode="json"), _field_docstrings(section)
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            continue
        assert name in docstrings, f"{section.__name__}.{name} has no docstring"
        meaning = " ".join(docstrings[name].split())
        kinds = (field.annotation, *get_args(field.annotation))
        choices = [c for kind in kinds if get_origin(kind) is Literal for c in get_args(kind)]
        if not all(f"`{choice}`" in meaning for choice in choices):
            meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        default = "none" if defaults[name] is None else f"`{json.dumps(defaults[name])}`"
        yield (
            f"| `{name}` | " + " | ".join(c.replace("|", "\\|") for c in (default, meaning)) + " |"
        )
    yield ""


def _field_docstrings(section: type[Section]) -> dict[str, str]:
    """pydantic can read these too, but would do so at the start of every command."""
    [definition] = ast.parse(inspect.getsource(section)).body
    return {
        field.target.id: after.value.value
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def metrics_page() -> str:
    rows = []
    for metric in vars(Metrics()).values():
        if isinstance(metric, MetricWrapperBase):
            (family,) = metric.describe()
            name = family.name + ("_total" if family.type == "counter" else "")
            labels = ", ".join(f"`{label}`" for label in metric._labelnames)
            rows.append(f"| `{name}` | {family.type} | {labels} | {family.documentation} |\n")
    return _METRICS + "".join(rows)


PAGES = {DOCS / "settings.md": settings_page, DOCS / "metrics.md": metrics_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page())
