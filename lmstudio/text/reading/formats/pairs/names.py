"""The names by which tables and JSON tell a question from its answer."""

import re
import unicodedata
from collections.abc import Sequence

from lmstudio.text.conversation import Role

QUESTIONS = """question questions prompt instruction query 问题 問題 问 問 提问 提問 问句 指令
    質問 質問文 問い 질문 frage pregunta pergunta domanda vraag вопрос"""
ANSWERS = """answer answers response completion output reply 答案 回答 答 回复 回覆 答复 输出 輸出
    答え 解答 回答文 応答 返答 出力 답변 antwort réponse respuesta resposta risposta
    antwoord ответ"""
# These mean a question only beside their own partner. A forum's "user" is somebody's name.
_COUPLES = {
    "q": "a",
    "input": "output target response answer",
    "user": "assistant bot ai",
    "human": "assistant bot ai gpt",
    "输入": "输出",
    "輸入": "輸出",
    "入力": "出力",
    "用户": "助手",
}
ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "prompter", "用户"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "model", "ai", "助手"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
SPEAKERS = ("role", "from", "sender", "speaker", "author", "user", "name", "发送者", "送信者")
CHATS = ("chat", "conversation", "conversation_id", "chat_id", "thread", "thread_id")
_ADDITION = re.compile(r"(?:[ _]?text|[ _]?\d+|\s*\(.*\)|内容)$")  # Answer 1, question_text
# With a word before the name: Customer question, our_answer, 标准答案.
_QUALIFIED = (
    re.compile(r"[^\W_]+[ _]questions?|\w{2}(?:问题|問題|質問)"),
    re.compile(r"[^\W_]+[ _](?:answers?|response|reply)|\w{2}(?:答案|回答|回复)"),
)


def bare(name: str) -> str:
    """In lower case, and without the path of a nested field or a closing colon."""
    return unicodedata.normalize("NFKC", name).casefold().strip(" :*?.").rpartition(".")[2]


def pair_columns(names: Sequence[str]) -> tuple[list[int], list[int]]:
    """The columns whose names say that they hold the questions, and the same for the answers."""
    known = [bare(name[:200]) for name in names]

    def called(usual: str) -> list[int]:
        wanted = usual.split()
        exact = [n for n, name in enumerate(known) if name in wanted]
        return exact or [n for n, name in enumerate(known) if _ADDITION.sub("", name) in wanted]

    usual = called(QUESTIONS), called(ANSWERS)
    couples = ((called(question), called(answer)) for question, answer in _COUPLES.items())
    questions, answers = (
        own or [n for n, name in enumerate(known) if pattern.fullmatch(name)]
        for own, pattern in zip(usual, _QUALIFIED, strict=True)
    )
    return next(filter(all, (usual, *couples, (questions, answers))), usual)


def subject_column(names: Sequence[str], question: int) -> int | None:
    """Alpaca and Dolly have what an instruction is about in a column of its own."""
    known = [bare(name[:200]) for name in names]
    found = (known.index(name) for name in ("input", "context") if name in known)
    return next(found, None) if known[question] == "instruction" else None


def has_pairs(names: Sequence[str], sample: Sequence[Sequence[str]]) -> bool:
    """A survey, which puts a few questions to many people, has none. Nor has a table of texts
    whose `output` only labels them."""
    questions, answers = pair_columns(names)
    if not (questions and answers):
        return has_roles(names, sample)
    subject = subject_column(names, questions[0])
    asked = {(row[questions[0]], "" if subject is None else row[subject]) for row in sample}
    are_labels = 4 * len({row[answers[0]] for row in sample}) <= len(sample)
    has_text = subject is None and not {"text", "review"}.isdisjoint(map(bare, names))
    return 20 * len(asked) > len(sample) and not (are_labels and has_text)


def has_roles(names: Sequence[str], sample: Sequence[Sequence[str]]) -> bool:
    """Whether a column says of each turn that a user or an assistant took it."""
    speakers = [n for n, name in enumerate(names) if bare(name) in SPEAKERS[:2]]
    said = (role for row in sample[:50] for n in speakers for role in row[n].casefold().split("\n"))
    return {"user", "assistant"} <= set(map(ROLES.get, said))
