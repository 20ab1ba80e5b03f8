"""Which guards there are, and what their hosts have loaded."""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass

from goaltui.guard.store.database import Table

BEAT_SECONDS = 5
SILENT_SECONDS = 4 * BEAT_SECONDS


@dataclass(frozen=True)
class GuardRecord:
    host: str  # Names one run of one OpenCode process. A restarted guard keeps it.
    pid: int  # The guard's own.
    service: bool  # Its host is the one in service.json.
    version: str  # OpenCode's.
    shell: str  # The one in which the host runs the model's commands.
    beat: float

    def live(self, now: float) -> bool:
        return now - self.beat < SILENT_SECONDS


class Hosts(Table):
    def beat(self, record: GuardRecord) -> None:
        self._database.run("INSERT OR REPLACE INTO guards VALUES (?, ?, ?, ?, ?, ?)", astuple(record))

    def guards(self) -> list[GuardRecord]:
        """The guards on record, the most recently heard first."""
        rows = self._database.run("SELECT * FROM guards ORDER BY beat DESC")
        return [GuardRecord(host, pid, bool(service), *rest) for host, pid, service, *rest in rows]

    def forget(self, host: str) -> None:
        self._database.run("DELETE FROM guards WHERE host = ?", [host])

    def loaded(self, directory: str, host: str, options: Mapping[str, object]) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO locations VALUES (?, ?, ?)", [directory, host, json.dumps(options)]
        )

    def loader(self, directory: str) -> str | None:
        """The host that last loaded the bridge in a directory."""
        rows = self._database.run("SELECT host FROM locations WHERE directory = ?", [directory])
        return rows[0][0] if rows else None

    def plugin_options(self, directory: str) -> str:
        """The options that the plugin was given in a directory, as JSON."""
        rows = self._database.run("SELECT options FROM locations WHERE directory = ?", [directory])
        return rows[0][0] if rows else "{}"

    def directories(self) -> list[str]:
        return [directory for (directory,) in self._database.run("SELECT directory FROM locations")]
