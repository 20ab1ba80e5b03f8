"""Tells whether the user asked to drop the goal. In doubt the answer is no, as /goal clear always works."""

import re
import unicodedata

_VERB = (
    r"(?:drop|cancel|clear|abandon|abort|discard|delete|remove|scrap|ditch|kill|stop|end"
    r"|forget(?: about)?|give up(?: on)?)"
)
_GOAL = r"(?:(?:the|this|that|my|our|your) )?(?:(?:current|active|whole|old) )?(?:goal|objective)"
_LEAD = (
    r"(?:(?:ok|okay|please|just|actually|so|now|then|and|let's|lets|can you|could you"
    r"|you can|i want to|i want you to|i'd like to) )*"
)
_TAIL = r"(?: (?:please|now|entirely|completely|altogether|for now|then))*(?: and .*)?"
_REQUEST = re.compile(
    "|".join(
        [
            f"{_LEAD}{_VERB} {_GOAL}{_TAIL}",
            "(?:请|麻烦|帮我|先)*(?:取消|放弃|清除|删除|终止|停止)掉?(?:这个|当前|该|此)?的?目标[吧了]?",
            "请?把(?:这个|当前)?目标(?:取消|放弃|清除|删除)掉?[吧了]?",
            "(?:この)?(?:目標|ゴール)[をは](?:キャンセル|中止|削除|破棄)(?:して(?:ください)?)?",
            "(?:пожалуйста )?(?:отмени|удали|сбрось|брось)(?:те)? (?:эту |текущую )?цель",
            "(?:por favor )?(?:cancela|abandona|descarta|borra) (?:el|este|o|esse) objetivo",
            "(?:annule|abandonne|supprime)z? (?:l'|cet )objectif",
            "(?:bitte )?(?:verwirf|vergiss|lösche) (?:das|dieses) ziel",
        ]
    )
)
# A condition or a negation anywhere in the sentence puts the request in doubt.
_DOUBT = re.compile(
    r"\b(?:not|never(?! mind)|dont|if|unless|until|when|once|after|before|не|если|si|wenn|nicht)\b"
    r"|n't|不要|别|如果|的话"
)


def asks_to_drop(message: str, quote: str) -> bool:
    message, quote = _normal(message), _normal(quote).strip("\"'. !。")
    if not quote or quote not in message:
        return False
    for sentence in re.split(r"[.!?;。]", message):
        clauses = (clause.strip() for clause in re.split(r"[,:、—]| - ", sentence))
        if not _DOUBT.search(sentence) and any(_REQUEST.fullmatch(clause) for clause in clauses):
            return True
    return False


def _normal(text: str) -> str:
    straight = unicodedata.normalize("NFKC", text).translate(str.maketrans("’‘“”", "''\"\""))
    return " ".join(re.sub(r"(?<![.!?;。\s])\s*\n", ". ", straight).casefold().split())
