"""What a student typed: Blackboard's receipt of an attempt, and Moodle's online text."""

from __future__ import annotations

import html
import re
from dataclasses import dataclass, field

from hwgrader.intake.entries import Entry

MAX_RECEIPT_BYTES = 2**20
_FILE_NAME = re.compile(r"_[^_\d]+_\d{4}(?:-\d\d){5}\.txt$")
# "Name: Robin Park (rpark7)", with the label in the site's language.
_SENDER = re.compile(r"[^:\uff1a]{1,40}[:\uff1a] *(.*?) ?\((\S+)\)\s*")
_ZONE = re.compile(r"\d[:.]\d\d.*\b([A-Z]{3,4})\s*$", re.MULTILINE)
_ENGLISH_HEADING = re.compile(r"^(?:Submission Field|Comments):", re.MULTILINE)
_ANY_HEADING = re.compile(r"\n\n[^\n:\uff1a]{1,40}[:\uff1a] *\n")
_PLACEHOLDERS = (
    "There is no student submission text data for this assignment",
    "There are no student comments for this assignment",
)
_HTML = re.compile(r"<(br|p|a|div|pre|span|h\d|ul|ol|!--|!DOCTYPE|html)[ />{]")
_LINK = re.compile(r"<a\b([^<>]*)>([^<>]*)</a>")


@dataclass
class Receipt:
    name: str = ""
    username: str = ""
    zone: str = ""  # the abbreviation after the time of the attempt, such as EDT
    comments: list[str] = field(default_factory=list)  # the text box, then the comments
    # The same fields in another language, where each may be Blackboard's words for "none".
    possible_comments: list[str] = field(default_factory=list)


def _is_online_text(entry: Entry) -> bool:
    return "_assignsubmission_onlinetext" in entry.origin and entry.name.endswith(".html")


def is_receipt(entry: Entry) -> bool:
    """A student's own file is stripped of Blackboard's prefix, and a receipt is not."""
    unstripped = entry.parts == (entry.origin,) and bool(_FILE_NAME.search(entry.origin))
    return unstripped or _is_online_text(entry)


def _link_as_text(link: re.Match[str]) -> str:
    """Ultra writes a link for each attachment. Any other link is the student's, and is kept."""
    attributes, text = link[1], link[2].strip()
    address = re.search(r"""href=["']?(https?://[^\s"']+)""", attributes)
    names_a_file = re.fullmatch(r"(?!www\.)[^/]*\.\w{1,5}", text)
    if not address or not text or names_a_file or "bbcswebdav" in attributes:
        return ""
    return text if text == address[1] else f"{text} ({address[1]})"


def _as_plain_text(text: str) -> str:
    """The text box is an HTML editor."""
    text = text.strip()
    if not _HTML.match(text):
        return text
    text = re.sub(r"<br ?/?>|</(p|div|pre|li|h\d)>\n?", "\n", _LINK.sub(_link_as_text, text))
    text = html.unescape(re.sub(r"<[^<>]*>", "", text)).replace("\xa0", " ")
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _non_empty(blocks: list[str]) -> list[str]:
    return [text for text in map(_as_plain_text, blocks) if text]


def read_receipt(entry: Entry) -> Receipt:
    if not entry.read or entry.refused:
        return Receipt()
    if entry.size > MAX_RECEIPT_BYTES:
        return Receipt(comments=[f"(too long to show: open {entry.path})"])
    text = entry.read().decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()
    if _is_online_text(entry):
        return Receipt(comments=_non_empty([text]))

    receipt = Receipt()
    if sender := _SENDER.fullmatch(text.partition("\n")[0][:500]):
        receipt.name, receipt.username = sender.groups()
    if zone := _ZONE.search(text.partition("\n\n")[0][:1000]):
        receipt.zone = zone[1]
    if text.startswith("Name:") or _ENGLISH_HEADING.search(text):
        blocks = _ENGLISH_HEADING.split(text.rsplit("\nFiles:", 1)[0])[1:]
        receipt.comments = [b for b in _non_empty(blocks) if b.rstrip(".") not in _PLACEHOLDERS]
    else:  # the header comes first, and the list of files last
        receipt.possible_comments = _non_empty(_ANY_HEADING.split(text + "\n")[1:-1])
    return receipt
