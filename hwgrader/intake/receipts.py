"""What a student typed: Blackboard's receipt of an attempt, and Moodle's online text."""

from __future__ import annotations

import html
import re
from dataclasses import dataclass, field

from hwgrader.intake.entries import Entry

MAX_RECEIPT_BYTES = 2**20
_NAME = re.compile(r"_attempt_\d{4}(?:-\d\d){5}\.txt")
_SENDER = re.compile(r"^Name: *(.*) \((\S+)\)\s*$", re.MULTILINE)
_HEADING = re.compile(r"^(?:Submission Field|Comments):", re.MULTILINE)
_NOTHING = (
    "There is no student submission text data for this assignment",
    "There are no student comments for this assignment",
)


@dataclass
class Receipt:
    name: str = ""
    username: str = ""
    comments: list[str] = field(default_factory=list)  # the text box, then the comments


def _is_online_text(entry: Entry) -> bool:
    return "_assignsubmission_onlinetext" in entry.origin and entry.name.endswith(".html")


def is_receipt(entry: Entry) -> bool:
    """A student's own file is stripped of Blackboard's prefix, and a receipt is not."""
    unstripped = entry.parts == (entry.origin,) and bool(_NAME.fullmatch(entry.origin[-32:]))
    return unstripped or _is_online_text(entry)


def _plain(text: str) -> str:
    """The text box is an HTML editor."""
    if not re.match(r"<(p|div|pre|span|h\d|ul|ol|!--|!DOCTYPE|html)[ >{]", text):
        return text
    text = re.sub(r"<br ?/?>|</(p|div|pre|li|h\d)>\n?", "\n", text)
    return html.unescape(re.sub(r"<[^<>]*>", "", text)).replace("\xa0", " ").strip()


def read_receipt(entry: Entry) -> Receipt:
    if not entry.read or entry.refused:
        return Receipt()
    if entry.size > MAX_RECEIPT_BYTES:
        return Receipt(comments=[f"(too long to show: open {entry.path})"])
    text = entry.read().decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if _is_online_text(entry):
        return Receipt(comments=list(filter(None, [_plain(text.strip())])))
    header, *blocks = _HEADING.split(text.rsplit("\nFiles:", 1)[0])
    typed = [_plain(block.strip()) for block in blocks]
    comments = [block for block in typed if block and block.rstrip(".") not in _NOTHING]
    sender = _SENDER.search(header)
    return Receipt(sender[1], sender[2], comments) if sender else Receipt(comments=comments)
