"""The number of a chapter: in digits, Roman numerals, Chinese characters or words."""

import re
import unicodedata

HAN = "〇零○一二三四五六七八九十百千廿卅两兩壱弐参壹贰貳叁參肆伍陆陸柒捌玖拾"
_HAN_VALUES = [0, 0, 0, *range(1, 11), 100, 1000, 20, 30, 2, 2, 1, 2, 3]
_HAN_VALUES += [1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 10]
_ROMAN = re.compile(r"(?=.)c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,4})")
_LETTERS = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_DIGITS = re.compile(r"(\d{1,4})(?:st|nd|rd|th|e?re?|e|eme|o|a|-?[аяи]+)?")

# Stems of cardinals and ordinals in English, French, German, Spanish and Russian, without accents.
_STEMS = {
    1: "one first un premier ein erst primer один одна перв",
    2: "two second deux zwei dos segund два две втор",
    3: "three third trois drei dritt tres tercer три трет",
    4: "four quatr vier cuatro cuart четыре четверт",
    5: "five fif cinq cinqu funf fuenf cinco quint пят",
    6: "six sechs seis sext шест",
    7: "seven sept sieben sieb siete septim setim семь седьм",
    8: "eight huit acht ocho octav восемь восьм",
    9: "nine nin neuf neuv neun nueve noven non девят",
    10: "ten dix zehn diez dieci decim десят",
    11: "eleven onz elf eilf once undecim одиннадцат",
    12: "twelve twelf douz zwolf zwoelf doce duodecim двенадцат",
    13: "thirteen treiz trece тринадцат",
    14: "fourteen quatorz catorce четырнадцат",
    15: "fifteen quinz quince пятнадцат",
    16: "sixteen seiz sechzehn шестнадцат",
    17: "seventeen семнадцат",
    18: "eighteen восемнадцат",
    19: "nineteen девятнадцат",
    20: "twent vingt zwanzig veint vigesim двадцат",
    30: "thirt trent dreissig treint trigesim тридцат",
    40: "fort quarant vierzig cuarent cuadragesim сорок",
    50: "fift cinquant funfzig cincuent quincuagesim пятьдесят пятидесят",
    60: "sixt soixant sechzig sesent sexagesim шестьдесят шестидесят",
    70: "sevent siebzig setent septuagesim семьдесят семидесят",
    80: "quatrevingt achtzig ochent octogesim восемьдесят восьмидесят",
    90: "ninet neunzig novent nonagesim девяност",
    100: "hundred cent hundert cien сто сот",
}
_VALUES = {stem: value for value, stems in _STEMS.items() for stem in stems.split()}
# These three would be read as a ten and an ending, and the rest as a unit and an ending.
_VALUES |= {"fifth": 5, "sixth": 6, "seventh": 7, "eighty": 80, "eightieth": 80}
_STEM = re.compile("|".join(sorted(_VALUES, key=len, reverse=True)))
_BETWEEN = re.compile(
    r"(?:t?h|y|ieth|ieme|s?t?e[smnr]?|to|[soai]|ь|(?:ов)?(?:ая|ыи|ои)|ья|ии)?(?:and|et|y)?"
)


def bare(text: str) -> str:
    """In lower case, and without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def read_number(text: str) -> tuple[int, str] | None:
    """Its value, and how it is written."""
    text = bare(text)
    if digits := _DIGITS.fullmatch(text):
        return int(digits[1]), "digits"
    roman = text.replace("х", "x").replace("і", "i")  # typed in Cyrillic
    if _ROMAN.fullmatch(roman := "i" if roman in ("ier", "ire", "iere") else roman):
        values = [_LETTERS[letter] for letter in roman]
        pairs = zip(values, [*values[1:], 0], strict=True)
        return sum(-value if value < after else value for value, after in pairs), "roman"
    if text and not text.strip(HAN):
        return _han([_HAN_VALUES[HAN.index(sign)] for sign in text]), "han"
    text = re.sub(r"[ -]|(?<!h)und(?!ecim)", "", text)
    values, between = [_VALUES[stem] for stem in _STEM.findall(text)], _STEM.split(text)
    if not values or between[0] or not all(map(_BETWEEN.fullmatch, between)):
        return None
    return sum(values) - (values[:2] == [1, 100]), "words"


def _han(values: list[int]) -> int:
    """一百十三 counts by tens and hundreds, and 一一三 digit by digit."""
    total = digits = 0
    for value in values:
        if value < 10:
            digits = 10 * digits + value
        else:
            total, digits = total + (digits or 1) * value, 0
    return total + digits
