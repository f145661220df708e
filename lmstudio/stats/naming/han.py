"""Names in Chinese and Japanese.

The candidates are those that the tokenizer learnt from the text, and those that jieba's or
Sudachi's dictionary takes for people or places. Both are often wrong, so a name must also stand
where names do: after “to” or “at”, or before a form of address.
"""

from collections.abc import Callable

import numpy as np
import regex

from lmstudio.base.arrays import Floats, tally
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.lexicon import matching
from lmstudio.stats.naming.capitals import FEWEST, Mentions
from lmstudio.text.corpus import Corpus
from lmstudio.text.dictionary import entries
from lmstudio.text.tokenizers.japanese import analyse

_SURNAME = regex.compile(
    "(?:司[马馬]|[诸諸]葛|夏侯|公[孙孫]|[欧歐][阳陽]|太史|令狐|上官|慕容|"
    "[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧曹彭曾"
    "萧蕭田董袁潘蒋蔣蔡杜叶葉程苏蘇魏吕呂丁沈姚卢盧姜崔钟鍾谭譚陆陸汪范廖贾賈韦韋邹鄒孟秦邱江尹薛"
    "阎閻段雷侯史陶黎贺賀顾顧郝龚龔邵严嚴武戴孔汤湯关關鲁魯庞龐荀糜甘凌颜顏晁柴祝柳高])."
)
# Troops, ranks and kin, and the verbs that follow a speaker's name.
_NO_NAME = regex.compile(
    "^[众眾诸諸群二两兩吾此某其之](?![葛子])|[兵军軍将將士官臣人众眾下上前后後马馬寨某匹]$|"
    r"^大[喜怒惊驚叫哭喝呼骂罵笑王]|^(?:天子|左右|文武|朝廷|英雄|先生|太太|小姐|老[夫师師])$|^(.)\1$"
)
_TO_SOMEONE = (*"与與令命见見谓謂向对對跟和问問请請同被使教唤喚叫给給",)
_AT_A_PLACE = (*"在到去往回至于於从從出入取守攻离離赴",)
_SPEAKS = (*"曰道说說问問笑",)
_ADDRESS = ("君", "くん", "さん", "ちゃん", "先生", "氏", "嬢", "様", "殿")
_KIN = regex.compile(r"^[御お]|[父母兄姉]$|^\p{Hiragana}+$")
_KATAKANA = regex.compile(r"[\p{Katakana}ー]+")

Test = Callable[[int, bool], bool]  # of an id, and whether the tokenizer learnt it


def by_dictionaries(corpus: Corpus) -> Task[Mentions]:
    tokens, learnt = corpus.types.tokens, set(getattr(corpus.tokenizer, "names", ()))
    heads = {entry.counted_as for entry in entries(corpus.options.words)}
    is_name = _japanese(corpus) if corpus.language == "ja" else _chinese(corpus)
    names = np.array([token in heads for token in tokens])  # the user has said that they are
    for n in np.flatnonzero(corpus.counts >= FEWEST).tolist():
        names[n] |= len(tokens[n]) > 1 and is_name(n, tokens[n] in learnt)
        if n % 2000 == 0:
            yield Progress(tr("Finding names"))
    starts = np.flatnonzero(names[corpus.ids])
    return starts, starts + 1, corpus.types.decode(corpus.ids[starts].tolist())


def _chinese(corpus: Corpus) -> Test:
    import rjieba  # loading its dictionary would delay every start

    addressed = _share(corpus, -1, lambda word: word.endswith(_TO_SOMEONE))
    visited = _share(corpus, -1, lambda word: word.endswith(_AT_A_PLACE))
    speaks = _share(corpus, 1, lambda word: word.startswith(_SPEAKS))

    def count_of(word: str) -> int:
        return int(corpus.counts[corpus.types.index.get(word, 0)]) * (len(word) > 1)

    def is_name(n: int, learnt: bool) -> bool:
        word = corpus.types.tokens[n]
        if _NO_NAME.search(word):
            return False
        tags = [tag[:2] for _, tag in rjieba.tag(word)]
        person, listed = learnt or tags == ["nr"], rjieba.has_word(word)
        if not (learnt or listed) and corpus.counts[n] < min(count_of(word[:-1]), 10):
            return False  # a name that jieba has joined to the next character
        surnamed = _SURNAME.match(word) and (person or tags == ["ns"] or addressed[n] >= 0.12)
        is_rare = corpus.counts[n] < 20 and tags == ["nr"]  # too rare for its company to tell
        return bool(
            (surnamed and (learnt or not listed or is_rare or addressed[n] + speaks[n] >= 0.05))
            or (tags in (["ns"], ["nr"]) and listed and visited[n] + addressed[n] >= 0.12)
            or (learnt and tags == ["nr"] and not listed)
            or (word[0] in "小阿老" and (learnt or speaks[n] >= 0.2 or tags == ["nr"]))
            or (person and addressed[n] >= (0.04 if learnt else 0.1))
        )

    return is_name


def _japanese(corpus: Corpus) -> Test:
    addressed = _share(corpus, 1, _ADDRESS.__contains__)
    subject = _share(corpus, 1, ("は", "が").__contains__)
    visited = _share(corpus, 1, ("の", "へ", "に", "で", "から", "まで", "を").__contains__)

    def is_name(n: int, learnt: bool) -> bool:
        word = corpus.types.tokens[n]
        if _KIN.search(word):
            return False
        kinds = {part.tags[2] for part in analyse(word)}
        person = kinds == {"人名"} or (learnt and _KATAKANA.fullmatch(word))
        return bool(
            (person and subject[n] >= 0.2)
            or (kinds == {"地名"} and visited[n] >= 0.3)
            or ((learnt or kinds <= {"人名", "地名"}) and addressed[n] >= 0.08)
        )

    return is_name


def _share(corpus: Corpus, side: int, test: Callable[[str], bool]) -> Floats:
    """For each id, how often the token before it (-1) or after it (1) passes a test."""
    own, beside = (corpus.ids[:-1], corpus.ids[1:])[::side]
    found = tally(own[matching(corpus, test)[beside]], len(corpus.types))
    return np.asarray(found / corpus.counts.clip(1))
