"""The check as a worker of the sandbox, for when it runs on a grader's machine."""

from __future__ import annotations

import pickle
from typing import NoReturn

from hwgrader.ready.check import check
from hwgrader.ready.learning import learn
from hwgrader.ready.plan import Plan
from hwgrader.sandbox.channel import Channel


def serve(channel: Channel) -> NoReturn:
    """Answer with a report's text. With no `uploads`, the code is the reference: send the plan."""
    while True:
        text, contents, uploads = pickle.loads(channel.next_request())
        plan = Plan.from_json(text)
        if uploads is None:
            learn(plan, contents)
            reply = plan.to_json()
        else:
            reply = check(plan, contents, uploads).text
        channel.send(reply.encode())
