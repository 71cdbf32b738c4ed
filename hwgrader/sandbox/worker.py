"""What a confined process does with the grader's requests."""

from __future__ import annotations

from typing import NoReturn

from hwgrader.sandbox.channel import Channel


def serve(channel: Channel) -> NoReturn:
    while True:
        channel.send(channel.next_request())
