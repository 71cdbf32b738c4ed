"""Times as people write them. All are the course system's local times."""

from __future__ import annotations

import contextlib
import re
from datetime import datetime, timedelta

# strptime and strftime would follow the grader's locale.
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*(?:([ap])\.?\s?m\.?)?\s*$")
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|t)\b|\bat\b")


def parse_times(text: str) -> list[datetime]:
    """Every time that `text` can mean: 2/5/2027 has two. A date alone means its last minute."""
    if re.fullmatch(r"[45]\d{4}([.,]\d+)?", text):  # Excel's count of days, in a plain cell
        day = datetime(1899, 12, 30) + timedelta(
            minutes=round(float(text.replace(",", ".")) * 1440)
        )
        return [day.replace(hour=23, minute=59) if text.isdigit() else day]
    text = text.lower()
    hour, minute, second = 23, 59, 0
    if clock := _CLOCK.search(text):
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        if clock[4]:
            hour %= 12
        if clock[4] == "p":
            hour += 12
        text = text[: clock.start()]
    parts = re.findall(r"\d+|[^\s\d,./-]+", _FILLER.sub("", text))
    if len(parts) != 3:
        return []
    if len(parts[0]) == 4 and parts[0].isdigit():
        orders = ["ymd"]
    else:  # nobody writes the month first with dots
        orders = ["dmy"] if re.search(r"\d\.\s?\d", text) else ["dmy", "mdy"]
    found = set()
    for order in orders:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        with contextlib.suppress(ValueError, OverflowError):
            number = int(month) if month.isdigit() else MONTHS.index(month[:3].title()) + 1
            full_year = int(year) + 2000 if len(year) == 2 else int(year)
            if 2000 <= full_year < 3000:
                found.add(datetime(full_year, number, int(day), hour, minute, second))
    return sorted(found)


def format_time(moment: datetime | None) -> str:
    return f"{moment.day} {MONTHS[moment.month - 1]} {moment:%Y %H:%M}" if moment else ""


def is_past(cutoff: datetime | None, sent: datetime | None) -> bool:
    """Work that has no time is never past a cutoff."""
    return bool(cutoff and sent and sent > cutoff)
