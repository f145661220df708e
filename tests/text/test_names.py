"""Chinese and Japanese names, and Japanese grammar. The sentences are model-written."""

import msgspec
import pytest

from lmstudio.text.tokenizers import Stored, Words
from tests.support import corpus_at, corpus_of, tokens_of


def words(text, **options):
    return tokens_of(corpus_of(text, tokens="word", **options))


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("sanguo_utf8.txt", "玄德 孔明 曹操 关公 云长 张飞 吕布 魏延 司马懿 诸葛亮"),
        ("ja_i_am_a_cat.txt", "主人 迷亭 寒月 東風 金田 苦沙弥 独仙 三毛子"),
    ],
)
@pytest.mark.slow
def test_the_chief_names_of_a_novel_are_counted_as_a_plain_search_finds_them(corpora, file, names):
    text, corpus = (corpora / file).read_text("utf-8"), corpus_at(corpora / file, tokens="word")
    for name in names.split():
        assert corpus.counts[corpus.types.index[name]] == pytest.approx(text.count(name), rel=0.05)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "黛玉",
            "黛玉道：“好。”林黛玉进来。黛玉笑道：“来。”他见黛玉不语。黛玉说：“走。”黛玉忙起身。",
        ),
        ("行者", "行者道：“师父莫怕。”孙行者跳上云头。行者笑道：“不妨。”行者问：“谁？”"),
        (
            "雲長",
            "雲長曰：「可。」關雲長引兵出城。雲長問：「何人？」雲長曰：「諾。」眾見雲長大怒。",
        ),
        ("阿Q", "阿Q也走了。大家见阿Q不动。阿Q说：“好。”他打了阿Q一下。阿Q的脸红了。"),
        ("葛朗台", "葛朗台在家。葛朗台的錢很多。她見葛朗台回來。葛朗台也笑了。"),
        ("拉斯柯尔尼科夫", "拉斯柯尔尼科夫在家。拉斯柯尔尼科夫的钱很少。拉斯柯尔尼科夫也走了。"),
        (
            "うらなり",
            "うらなり君が来た。おれはうらなりを見た。うらなりの顔は青い。うらなり君は笑った。",
        ),
        ("お嬢さん", "お嬢さんが来た。私はお嬢さんを見た。お嬢さんの声がした。"),
        ("炭治郎", "炭治郎は走った。妹が炭治郎を見た。炭治郎の刀は黒い。炭治郎君と呼んだ。"),
        ("赤シャツ", "赤シャツが来た。おれは赤シャツを見た。赤シャツの声は細い。"),
    ],
)
def test_a_name_that_the_text_repeats_stays_whole(name, text):
    assert words(text).count(name) == text.count(name)


def test_a_speaker_is_never_joined_to_the_verb():
    assert words("孔明曰：“可。”")[:2] == ["孔明", "曰"]


def test_a_name_in_katakana_is_not_found_inside_a_longer_word():
    assert "アンテナ" in words(
        "アンさんが来た。アンさんは笑う。アンさんとアンさんの家。アンテナがある。"
    )


def test_a_stored_tokenizer_keeps_its_names_and_an_older_one_its_rules():
    tokenizer = corpus_of("苦沙弥君が来た。苦沙弥は寝た。苦沙弥の猫だ。", tokens="word").tokenizer
    stored = msgspec.json.decode(msgspec.json.encode(tokenizer), type=Stored)
    assert stored.split("苦沙弥は思った") == ["苦沙弥", "は", "思っ", "た"]
    assert Words(version=2).split("思った 孔明曰") == ["思", "っ", "た", "孔明曰"]


@pytest.mark.parametrize(
    ("cut", "lemmas"),
    [
        ("図書館|へ|行き|まし|た|。", "図書館|へ|行く|ます|た|。"),
        ("奥さん|は|自転車|を|買っ|た", "奥さん|は|自転車|を|買う|た"),
        ("鈴木|さん|の|本|は|高かっ|た", "鈴木|さん|の|本|は|高い|た"),
        ("iPhone|を|3.5|回|見|た", "iPhone|を|3.5|回|見る|た"),
    ],
)
def test_japanese_is_cut_by_its_grammar_and_has_lemmas(cut, lemmas):
    assert words(cut.replace("|", ""), language="ja") == cut.split("|")
    assert words(cut.replace("|", ""), language="ja", lemmas=True) == lemmas.split("|")


def test_japanese_without_a_full_stop_may_be_longer_than_the_analyser_takes():
    assert "".join(words("猫が魚を食べて" * 4000)) == "猫が魚を食べて" * 4000
