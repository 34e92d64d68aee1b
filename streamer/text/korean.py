"""Korean writes particles and verb endings onto the noun, and Snowball has no stemmer for it."""

import re

_ENDINGS = (
    "은 는 이 가 을 를 의 에 에서 에게 께서 한테 으로 로 와 과 이랑 랑 도 만 까지 부터 보다 처럼 "
    "마다 조차 이나 들 입니다 이다 이에요 예요 인가요 "
    "하다 한다 합니다 했다 했습니다 해요 했어요 해 해서 하고 하는 하여 한 할 하면 해주세요 해줘 "
    "되다 된다 됩니다 됐다 됐어요 되었다 되었습니다 된 될 되는 되나요"
)
_ENDING = re.compile(f"(?<=..)(?:{'|'.join(_ENDINGS.split())})$")
_AFTER_CONSONANT, _AFTER_VOWEL = ("은", "을", "으로", "에서"), ("는", "를", "에서")
_FINALS = 28
"""Syllables come in blocks of this many, of which the first has no final consonant."""


def without_endings(word: str) -> str:
    """Endings go for as long as there are any, so a noun that ends like one has a single stem.

    Most endings also close words of two syllables (국가, 회의), which therefore stay whole.
    """
    while word[1:] not in _AFTER_CONSONANT and (found := _ENDING.search(word)):
        word = word[: found.start()]
    if "가" <= word[0] <= "힣":
        has_final = (ord(word[0]) - ord("가")) % _FINALS
        if word[1:] in (_AFTER_CONSONANT if has_final else _AFTER_VOWEL):
            return word[0]
    return word
