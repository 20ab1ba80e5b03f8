"""Hides keys, tokens and passwords, and leaves the text around them readable.

`text.plain` runs this on all that is shown. So a pattern is compiled and tried only for text that holds its
cue, and none backtracks.
"""

import re
from collections.abc import Iterator, Mapping

MASK = "[masked]"
_SHORTEST_KNOWN = 8
_SHORTEST_LEARNED = 16
_known: set[str] = set()
_learned: set[str] = set()

_KEY_SHAPES = {
    "sk-": r"(?=[a-zA-Z_-]*+\d)[\w-]{20,}+",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
    "SG.": r"[\w-]{16,}+\.[\w-]{16,}+",
    "gh": r"[pousr]_[A-Za-z\d]{20,}+",
    "xox": r"[a-z]-[\w-]{10,}+",
    "ya29.": r"[\w.-]{20,}+",
    **dict.fromkeys(["AKIA", "ASIA"], r"[A-Z\d]{16}\b"),
    **dict.fromkeys(["sk_", "rk_"], r"(?:live|test)_\w{10,}+"),
    **dict.fromkeys(["npm_", "hf_", "gsk_", "xai-", "whsec_", "dop_v1_"], r"[A-Za-z\d]{30,}+"),
    **dict.fromkeys(["AIza", "github_pat_", "glpat-", "pypi-AgE", "AGE-SECRET-KEY-"], r"[\w-]{20,}+"),
}
_SHAPES = [
    (prefix, rf"{re.escape(prefix)}(?<![\w-].{{{len(prefix)}}}){rest}")
    for prefix, rest in _KEY_SHAPES.items()
]

# A value ends where a shell would end the word, so that a masked command still parses.
_BARE = r"""(?![$<{%=])(?>(?:[^\s"'`\\;&|()<>,]|[&,](?=\w++(?![=:])))+)"""
_QUOTED = (
    r"""(?P<quote>\\?["'])(?![\s,)]|\$[\w{(]|\{\{)"""
    r"(?P<quoted>(?>(?:(?!(?P=quote))(?:\\.|.)){1,4000}))(?P=quote)"
)
_VALUE = rf"(?:{_QUOTED}|(?P<bare>{_BARE}))"
_SAME_COMMAND = r"[^\n|;&]{0,200}?"

# These read the text in lower case. The last group that matches is the secret.
_PLACES = [
    ("@", r"""://[^\s/:@"']{0,200}+:(?![$\{]|\d++/)([^\s/"'`]{1,300})@"""),
    ("@", r"://(\w{20,300}+)@"),
    (
        "authorization",
        r"""authorization[\\"'\]]*+ ?[:=] *+[\\"']*+(?>(?:[a-z]++ )?)([\w.~+/=:-]{6,}+)(?!\()""",
    ),
    ("bearer ", r"bearer (?=[a-z._-]{0,99}+\d)([\w.~+/=-]{8,}+)"),
    ("cookie: ", r"""cookie: ([\w.-]++=[^\s"'`;]++(?>(?:; [\w.-]++=[^\s"'`;]++)*))"""),
    ("hooks", r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{20,}+)"),
    ("sig", r"[?&](?:x-amz-|x-goog-)?sig(?:nature)?=([\w%+/=-]{16,}+)"),
    ("curl ", rf"""curl{_SAME_COMMAND} (?:-u ?|--user[ =])["']?[^\s:]{{0,99}}+:({_BARE})"""),
    ("mysql", rf"mysql{_SAME_COMMAND} -p{_VALUE}"),
    ("sshpass", rf"sshpass -p ?{_VALUE}"),
    (" login ", rf" login{_SAME_COMMAND} -p {_VALUE}"),
    ("redis-cli", rf"redis-cli{_SAME_COMMAND} -a {_VALUE}"),
    (" login ", r" login \S++\s++password (\S++)"),
    ("identified by", rf"identified by {_QUOTED}"),
    ("password '", rf"password {_QUOTED}"),
    ("password is ", rf"password is (?=[a-z]{{0,99}}+[\d!@#])(?!\d++\b)({_BARE})"),
    ("password>", r"password>(?!\$)([^<\n]{1,300}+)</"),
    ("private key", r"private key(?: block)?-----((?>(?:[^\"'-]|-(?!----))+))-----end"),
    ("private key", r"(?<![a-z\d+/])([a-z\d+/]{60,}+=*+)"),  # A key whose other end was cut off.
]

_PASSWORD_WORDS = ("password", "passwd", "passphrase", "secret", "_pass", "_pwd", ";pwd")
_TOKEN_WORDS = ("token", "key", "key_base", "credential", "credentials", "_auth")
_AFTER_NAME = re.compile(rf"""(?:\\?["']\]?)?(?P<sign> *+(?::=|=>|=|:(?!:))[ \t]*+| ++(?!-)){_VALUE}""")
_NAME_SO_FAR = re.compile(r"[\w-]*+")
_SECRET_KEY = re.compile(
    r"(?i:api|secret|access|private|account|signing|encryption|master|license)[_-]?(?i:key)|_KEY"
)
_END_OF_FIELD = re.compile(r"""[ \t]*+(?:$|[\r\n,;#"'\\])""")
_CODE = re.compile(
    r"(?i:none|null|nil|undefined|true|false|yes|no|str|string|bytes|int|bool|any|required|ok|passed|failed)"
    r"|[A-Za-z_]\w*+(?:[.\[].*+|::.*+)|[a-zA-Z_]*(?i:pass|secret|token|key)[a-zA-Z_]*+|[\W_]++"
)


def keep_secret(password: str) -> None:
    """Have a password hidden wherever it stands, unless it is so short that this would garble text."""
    if len(password) >= _SHORTEST_KNOWN:
        _known.add(password)


def learn_secrets(environment: Mapping[str, str]) -> None:
    """Have `mask` hide the values of variables such as API_KEY even where they stand without their name."""
    for name, value in environment.items():
        looks_random = len(value) >= _SHORTEST_LEARNED and any(map(str.isdigit, value))
        if looks_random and mask(f"{name}={value}") == f"{name}={MASK}":
            _learned.add(value)


def mask_known(text: str) -> str:
    """Hide only what `keep_secret` was given."""
    for password in tuple(_known):
        text = text.replace(password, MASK)
    return text


def mask(text: str) -> str:
    for secret in (*_known, *_learned):
        text = text.replace(secret, MASK)
    pieces, done = [], 0
    for start, end in sorted(_secrets(text)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    for prefix, shape in _SHAPES:
        if prefix in text:
            yield from (found.span() for found in re.finditer(shape, text, re.ASCII))
    lower = text.encode("ascii", "replace").decode().lower()  # Unlike `lower` alone, this keeps every offset.
    for cue, place in _PLACES:
        if cue in lower:
            yield from (found.span(found.lastindex or 0) for found in re.finditer(place, lower))
    for word in (*_PASSWORD_WORDS, *_TOKEN_WORDS):
        start = lower.find(word)
        while start >= 0:
            end = start + len(word)
            if found := _AFTER_NAME.match(text, end):
                backwards = _NAME_SO_FAR.findall(text[max(0, end - 60) : end][::-1])[0]
                if _is_secret(backwards[::-1], word, found):
                    yield found.span(found.lastindex or 0)
                    end = found.end()
                elif found["bare"]:
                    end = max(end, found.end() - 200)  # Reads no long word over and over.
            start = lower.find(word, end)


def _is_secret(name: str, word: str, found: re.Match[str]) -> bool:
    """Whether the value after a name such as `db_password` is one, rather than code or prose."""
    sign, value = found["sign"], found["quoted"] or found["bare"]
    is_flag, is_password = name.startswith("-"), word in _PASSWORD_WORDS
    if word == "key" and not _SECRET_KEY.search(name):
        return False
    if sign.isspace() and not (is_flag or name.startswith("aws_")):
        return False
    if found["quoted"]:
        return is_password or (len(value) >= 6 and " " not in value)
    if is_flag or (sign == "=" and name.isupper()):
        return is_password or len(value) >= 6
    if found.string.startswith("(", found.end()) or (len(value) < 60 and _CODE.fullmatch(value)):
        return False
    if is_password:
        return sign == "=" or not value.isalpha() or bool(_END_OF_FIELD.match(found.string, found.end()))
    return len(value) >= 20 or (len(value) >= 6 and not value.isdigit() and any(map(str.isdigit, value)))
