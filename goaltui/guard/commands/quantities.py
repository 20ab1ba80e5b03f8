"""Parses counts, money and times as people type them. A `ValueError` says what was expected."""

import re
import unicodedata
from datetime import datetime, time, timedelta
from decimal import Decimal

# Commas only ever group thousands. A bare ".50" is what a shell leaves of "$5.50".
_WHOLE = r"(?:[1-9]\d{0,2}(?:[,_]\d{3}){1,4}|\d{1,15})"
_NUMBER = rf"{_WHOLE}(?:\.\d{{1,9}})?"
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "b": 10**9, "billion": 10**9}
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 7 * 86400),
}
_LONGEST_SECONDS = 100 * 365 * 86400
_NAMED_TIMES = {"noon": "12:00", "midnight": "0:00", "24:00": "0:00"}


def turns(text: str) -> int:
    return _count(_tidy(text).removesuffix(" turns"), "a whole number above 0, such as 15")


def tokens(text: str) -> int:
    text = _tidy(text).removesuffix(" tokens")
    if re.fullmatch(r"\d{1,3}( \d{3})+", text):
        text = text.replace(" ", ",")
    return _count(text, "a whole number above 0, such as 50000, 100k or 1.5M")


def dollars(text: str) -> float:
    match = re.fullmatch(rf"(?:(?:us)?\$ ?)?({_NUMBER})(?: ?(?:\$|usd|dollars?))?", _tidy(text))
    if not match or not (amount := _decimal(match[1])):
        raise ValueError("an amount of dollars above 0, such as 5 or 2.50 (a shell swallows an unquoted $5)")
    return float(amount)


def number(text: str) -> float:
    text = _tidy(text).replace("−", "-")
    if not (match := re.fullmatch(rf"([-+]?(?:{_NUMBER}|\.\d{{1,9}})(?:e[-+]?\d\d?)?)%?", text)):
        raise ValueError("a number without a unit, as the command prints it, such as 250 or 0.95")
    return float(_decimal(match[1]))


def seconds(text: str, *, allow_zero: bool = False) -> float:
    text = re.sub(r"(?<=\dh)([0-5]\d)$", r"\1m", _tidy(text))  # 1h30
    part = rf"({_NUMBER}) ?([a-z]+) ?"
    parts = re.findall(part, text) if re.fullmatch(f"(?:{part}){{1,5}}", text) else []
    units = [_UNITS.get(unit, 0) for _, unit in parts]
    if parts and all(units) and units == sorted(set(units), reverse=True):
        total = sum(_decimal(number) * _UNITS[unit] for number, unit in parts)
        if (total or allow_zero) and total <= _LONGEST_SECONDS:
            return float(total)
    raise ValueError("a length of time with its unit, such as 45m, 8h, 1h30m or 30d")


def next_occurrence(text: str, now: float) -> float:
    """Find when the local clock next shows this time, allowing for daylight saving."""
    wanted = _time_of_day(_tidy(text))
    today = datetime.fromtimestamp(now).date()
    moments = []
    for day in (today, today + timedelta(days=1)):
        first = datetime.combine(day, wanted)
        # Where clocks go back the time comes twice. Where they skip it, the second reading is the earlier.
        moments += [first.timestamp(), max(first.timestamp(), first.replace(fold=1).timestamp())]
    return min(moment for moment in moments if moment > now)


def _time_of_day(text: str) -> time:
    if match := re.fullmatch(r"(\d\d?)(?:[:.h]([0-5]\d))? ?(?:([ap])\.?m)?", _NAMED_TIMES.get(text, text)):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if half and 1 <= hour <= 12:
            return time(hour % 12 + (12 if half == "p" else 0), minute)
        if not half and match[2] and hour < 24:
            return time(hour, minute)
    raise ValueError("a local time of day, such as 07:00, 19:30 or 7am")


def _count(text: str, wanted: str) -> int:
    # Without a scale, 1.000 is one to some people and a thousand to others.
    if match := re.fullmatch(rf"({_WHOLE})|({_NUMBER}) ?({'|'.join(_SCALES)})", text):
        amount = _decimal(match[1] or match[2]) * _SCALES.get(match[3], 1)
        if 0 < amount < 2**53 and amount == int(amount):
            return int(amount)
    raise ValueError(wanted)


def _decimal(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).rstrip(",;.")
