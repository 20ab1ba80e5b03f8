"""The part of a session's transcript that is held in memory. It slides, so its size has a bound."""

from goaltui.dashboard.state.link import Link
from goaltui.dashboard.transcript.rows import load_lexers
from goaltui.opencode.service.transcript import Cursor, Entry, HistoryPage

MOST_PAGES = 4
MOST_LIVE = 300
OLDER, NEWER = -1, 1


class Window:
    """Holds a few neighbouring pages of history and, if they reach the end, what has streamed in since."""

    def __init__(self, link: Link, session: str) -> None:
        self.session = session
        self.entries: list[Entry] = []
        self.places: dict[str, int] = {}  # Each entry's index, by its id.
        self.loaded = False
        self._link = link
        self._pages: list[HistoryPage] = []
        self._live: dict[str, Entry] = {}
        self._reaches = {OLDER: False, NEWER: True}

    def has_more(self, way: int) -> bool:
        return bool(self._pages) and not self._reaches[way]

    def can_spare(self, way: int, index: int) -> bool:
        """Whether the entry at an index would stay in the window if it were extended one way."""
        if len(self._pages) < MOST_PAGES or not self.entries:
            return True
        kept = self._pages[:-1] if way == OLDER else self._pages[1:]
        return any(entry.id == self.entries[index].id for page in kept for entry in page.entries)

    @property
    def overflows(self) -> bool:
        return len(self._live) > MOST_LIVE

    def begin(self, newest: HistoryPage) -> None:
        self._live, self.loaded = {}, True
        self._hold(newest, at_end=True)

    def take(self, entry: Entry) -> None:
        """Adds an entry from the stream, or replaces its earlier state."""
        self._live[entry.id] = entry
        if entry.id in self.places:
            self.entries[self.places[entry.id]] = entry
        elif self._reaches[NEWER]:
            self.places[entry.id] = len(self.entries)
            self.entries.append(entry)

    async def jump(self, way: int) -> None:
        """Moves to one end of the session."""
        in_history = {key for key, entry in self._live.items() if entry.finished}
        page = await self._fetch(Cursor(ascending=way == OLDER))
        self._forget(in_history)
        self._hold(page, at_end=way == NEWER)

    def stop_growing(self) -> None:
        """Stops adding streamed entries while the reader is further back. Paging fetches them later."""
        if self._reaches[NEWER] and self._pages:
            # The entries on screen stay, and paging on from the last page finds them again.
            last = self._pages[-1]
            earlier = {entry.id for page in self._pages[:-1] for entry in page.entries}
            kept = tuple(entry for entry in self.entries if entry.id not in earlier)
            self._pages[-1] = HistoryPage(kept, last.older, last.newer)
        self._reaches[NEWER] = False
        self._forget(set(list(self._live)[: -MOST_LIVE // 2]))

    async def extend(self, way: int) -> None:
        """Fetches the next page one way, and lets go of the farthest page the other way."""
        page = await self._beside(self._pages[0 if way == OLDER else -1], way)
        if page is None:
            self._reaches[way] = True
        else:
            self._pages.insert(0 if way == OLDER else len(self._pages), page)
        if len(self._pages) > MOST_PAGES:
            del self._pages[-1 if way == OLDER else 0]
            self._reaches[-way] = False
        self._list()

    async def find(self, words: str, start: int, way: int) -> str | None:
        """Finds the nearest entry with these words, from an index on, and slides to it if need be."""
        near = self.entries[: max(0, start + 1)][::-1] if way == OLDER else self.entries[start:]
        if found := next((entry for entry in near if entry.mentions(words)), None):
            return found.id
        page = self._pages[0 if way == OLDER else -1] if self.has_more(way) else None
        while page and (page := await self._beside(page, way)):
            unseen = (entry for entry in page.entries[::way] if entry.id not in self.places)
            if found := next((entry for entry in unseen if entry.mentions(words)), None):
                self._hold(page, at_end=False)
                return found.id
        return None

    async def _beside(self, page: HistoryPage, way: int) -> HistoryPage | None:
        cursor = page.older if way == OLDER else page.newer
        found = await self._fetch(cursor) if cursor else None
        return found if found and found.older else None

    async def _fetch(self, cursor: Cursor) -> HistoryPage:
        page = await self._link.history(self.session, cursor)
        await load_lexers(page.entries)
        return page

    def _forget(self, ids: set[str]) -> None:
        self._live = {key: entry for key, entry in self._live.items() if key not in ids}

    def _hold(self, page: HistoryPage, *, at_end: bool) -> None:
        self._pages, self._reaches = [page], {OLDER: False, NEWER: at_end}
        self._list()

    def _list(self) -> None:
        known = {entry.id: entry for page in self._pages for entry in page.entries}
        begins = min((entry.time for entry in known.values()), default=0)
        for key, entry in self._live.items():
            if key in known or (self._reaches[NEWER] and entry.time >= begins):
                known[key] = entry
        self.entries = list(known.values())
        self.places = {key: index for index, key in enumerate(known)}
