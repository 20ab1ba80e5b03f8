"""The command palette's entries: each key that would do something now."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from goaltui.dashboard import keys
from goaltui.dashboard.drawing import ink


class KeyCommands(Provider):
    async def discover(self) -> Hits:
        for binding in self._commands():
            yield DiscoveryHit(_entry(binding, Content(binding.tooltip)), self._press(binding))

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for binding in self._commands():
            if score := matcher.match(binding.tooltip):
                yield Hit(score, _entry(binding, matcher.highlight(binding.tooltip)), self._press(binding))

    def _commands(self) -> list[Binding]:
        return [binding for binding in keys.applying(self.screen) if binding.action not in keys.NOT_COMMANDS]

    def _press(self, binding: Binding) -> Callable[[], object]:
        return partial(self.app.call_after_refresh, self.app.simulate_key, binding.key)


def _entry(binding: Binding, meaning: Content) -> Content:
    return ink.line((keys.spelled(binding).ljust(6), ink.KEY), meaning)
