"""A corpus report as lines for the terminal."""

from collections.abc import Iterator
from typing import Any

from lmstudio.base.axes import tick_label
from lmstudio.base.display import figure, percent, visible
from lmstudio.text.languages import LANGUAGES


def stats_lines(report: dict[str, Any], by_character: bool) -> Iterator[str]:
    def shown(text: str) -> str:
        """Tokens stay apart, and a token that is itself a space can be seen."""
        if by_character and "<eos>" not in text:
            return visible(text[::2])
        return " ".join(map(visible, text.split(" "))) if text.strip(" ") else visible(text)

    files, zipf, heaps, seen = (report[key] for key in ("files", "zipf", "heaps", "sparsity"))
    encodings = ", ".join(dict.fromkeys(file["encoding"] for file in files))
    yield f"Files        {len(files):,} ({encodings})"
    yield f"Language     {LANGUAGES.get(report['language'], 'unclear')}"
    yield f"Tokens       {report['tokens']:,}"
    yield (
        f"Vocabulary   {report['vocabulary']:,} with special tokens; "
        f"{percent(report['unknown_rate'])} unknown"
    )
    yield (
        f"{seen['order']}-grams      {seen['seen']:,} distinct of {tick_label(seen['possible'])} "
        f"possible; {seen['seen_once']:,} seen once"
    )
    if zipf["slope"] is not None:
        yield f"Zipf line    slope {zipf['slope']:.2f} over ranks 1 to {zipf['slope_ranks'][1]:,}"
    if zipf["alpha"] is not None:
        yield (
            f"Power law    alpha {zipf['alpha']:.2f} from xmin {zipf['xmin']} (maximum likelihood)"
        )
    if heaps["k"] is not None:
        yield f"Heaps' law   distinct ≈ {figure(heaps['k'])} × tokens^{heaps['beta']:.2f}"
    yield ""
    for text, count in report["top"]:
        yield f"{count:>11,}  {shown(text)}"
    if usage := report.get("concordance"):
        yield f"\nConcordance: {usage['count']:,} in all"
        for line in usage["lines"]:
            yield f"{line['before'][-35:]:>35}[{line['match']}]{line['after'][:35]}".replace(
                "\n", " "
            )
        for side in ("before", "after"):
            yield f"Most often {side}: " + ", ".join(f"{visible(t)} {n:,}" for t, n in usage[side])
    if "keywords" in report:
        yield "\n         G²       here  elsewhere"
        for word in report["keywords"]:
            yield (
                f"{word['log_likelihood']:>11.1f}{word['here']:>11,}{word['elsewhere']:>11,}  "
                f"{visible(word['token'])}"
            )
