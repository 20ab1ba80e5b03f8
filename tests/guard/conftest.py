import json

import pytest

from goaltui.guard.runtime import notifier


@pytest.fixture
def notified(night, monkeypatch):
    """The reason of each notification, as `notifyCommand` would get it."""
    reasons = []

    async def receive(command, body):
        reasons.append(json.loads(body)["reason"])
        return ""

    monkeypatch.setattr(notifier, "_run", receive)
    night.configure(notify_command="receive")
    return reasons
