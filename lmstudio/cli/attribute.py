"""The command `attribute`: who wrote this?"""

import re
from argparse import Namespace
from collections.abc import Iterator

from lmstudio.authorship.case import attribute_study
from lmstudio.authorship.verdict import Attribution
from lmstudio.cli.terminal import note, print_json, with_progress
from lmstudio.project.requests import requested_study
from lmstudio.text.reading.sources import Source

_MOST_RANKED = 5


def attribute(given: Namespace) -> None:
    unknown = Source.of(*given.unknown) if given.unknown else None
    study = requested_study(Source.of(*given.corpus), vars(given), unknown=unknown)
    corpus, found = with_progress(attribute_study(study))
    note(*corpus.remarks(), *found.remarks)
    if given.json:
        print_json(found.summary())
    else:
        print("\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in _lines(found)))


def _lines(found: Attribution) -> Iterator[str]:
    for verdict in found.verdicts:
        yield f"{verdict.name}: {found.author_of(verdict)}"
        for name, distance, _ in found.standings(verdict)[:_MOST_RANKED]:
            yield f"{distance:>11.3f}  {name}"
        yield ""
    if found.verdicts:
        yield f"{found.measure}: lower is nearer."
    yield found.record(found.verdicts[0] if len(found.verdicts) == 1 else None)
