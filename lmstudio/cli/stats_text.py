"""A corpus report as lines for the terminal."""

from collections.abc import Iterator
from typing import Any

from lmstudio.base.axes import tick_label
from lmstudio.base.display import counted, figure, percent, visible
from lmstudio.text.languages import LANGUAGES

_MOST_GROUPS = 20


def stats_lines(report: dict[str, Any], by_character: bool) -> Iterator[str]:
    def shown(text: str) -> str:
        """Tokens stay apart, and a token that is itself a space can be seen."""
        if by_character and "<eos>" not in text:
            return visible(text[::2])
        return " ".join(map(visible, text.split(" "))) if text.strip(" ") else visible(text)

    files, zipf, heaps, seen = (report[key] for key in ("files", "zipf", "heaps", "sparsity"))
    encodings = ", ".join(dict.fromkeys(file["encoding"] for file in files))
    yield f"Files        {len(files):,} ({encodings})"
    if report["documents"] != len(files):
        yield f"Documents    {report['documents']:,}"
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
        last = zipf["slope_ranks"][1]
        yield f"Zipf line    slope {zipf['slope']:.2f} (Zipf's α) over ranks 1 to {last:,}"
    if zipf["alpha"] is not None:
        yield (
            f"Power law    alpha {zipf['alpha']:.2f} from xmin {zipf['xmin']} (maximum likelihood)"
        )
    if heaps["k"] is not None:
        yield f"Heaps' law   distinct ≈ {figure(heaps['k'])} × tokens^{heaps['beta']:.2f}"
    yield ""
    for text, count in report["top"]:
        yield f"{count:>11,}  {shown(text)}"
    if len(report["groups"]) > 1:
        yield from _groups(report["groups"])
    if "names" in report:
        yield "\n      count  Name" if report["names"] else "\nNo names were found."
        yield from (f"{each['count']:>11,}  {each['name']}" for each in report["names"])
    if links := report.get("links"):
        yield "\n   together  Pair"
        for link in links[: len(report["names"])]:
            yield f"{link['together']:>11,}  {link['a']} – {link['b']}"
    if usage := report.get("concordance"):
        yield f"\nConcordance: {usage['count']:,} in all"
        yield from _lines(usage["lines"])
        for side, title in (("before", "Most often before: "), ("after", "Most often after: ")):
            yield title + ", ".join(f"{visible(token)} {n:,}" for token, n in usage[side])
    for answer in report.get("queries", ()):
        yield from _answer(answer)
    for key, title in (("keywords", "Used more here"), ("underused", "Used less here")):
        if key in report:
            yield f"\n         G²  log ratio       here  elsewhere  documents  {title}"
        for word in report.get(key, ()):
            yield (
                f"{word['log_likelihood']:>11.1f}{word['log_ratio']:>11.2f}{word['here']:>11,}"
                f"{word['elsewhere']:>11,}{word['documents']:>11,}  {visible(word['token'])}"
            )


def _groups(groups: list[dict[str, Any]]) -> Iterator[str]:
    yield "\n  documents     tokens      types      MATTR  words/sentence  Group"
    for group in groups[:_MOST_GROUPS]:
        yield (
            f"{group['documents']:>11,}{group['tokens']:>11,}{group['types']:>11,}"
            f"{figure(group['mattr']):>11}{figure(group['words_per_sentence']):>16}  "
            + _on_one_line(group["name"])
        )
    if len(groups) > _MOST_GROUPS:
        yield f"There are {len(groups):,} groups; --json lists them all."


def _answer(answer: dict[str, Any]) -> Iterator[str]:
    yield f"\n“{_on_one_line(answer['query'])}”: {counted(answer['hits'], 'hit')}"
    if answer["remark"]:
        yield answer["remark"]
    if answer["hits"]:
        yield from _lines(answer["lines"])
        yield "Trend: " + " ".join(map(str, answer["trend"]))
    if "along" in answer:
        yield "       hits      words  per 10,000"
    for each in answer.get("along", ()):
        figures = f"{each['hits']:>11,}{each['words']:>11,}{each['rate']:>12,.1f}"
        yield f"{figures}  {_on_one_line(each['value'])}"
    if answer["collocates"]:
        yield "    logDice         MI         G²   together     in all  Collocate"
    for each in answer["collocates"]:
        yield (
            f"{each['log_dice']:>11.2f}{each['mi']:>11.2f}{each['g2']:>11.1f}"
            f"{each['together']:>11,}{each['count']:>11,}  {visible(each['token'])}"
        )


def _lines(lines: list[dict[str, str]]) -> Iterator[str]:
    for line in lines:
        cited = f"  ({line['file']}: {line['chapter']})" if line["chapter"] else ""
        yield _on_one_line(
            f"{line['before'][-35:]:>35}[{line['match']}]{line['after'][:35]}{cited}"
        )


def _on_one_line(text: str) -> str:
    return " ".join(map(visible, text.replace("\n", " ").split(" ")))
