"""The client."""

import atexit
import json
import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NotRequired, TypedDict, Unpack
from urllib.parse import quote, urlencode

from pawl._cache import Cached
from pawl._http import Connection, PawlError, log
from pawl._outbox import RUNS, Letter, Outbox
from pawl._playbook import Playbook

SILENCE = 45  # seconds after which a stream has missed three heartbeats


class Run(TypedDict, total=False):
    """The fields of POST /v1/runs."""

    id: str
    output: str
    vars: Mapping[str, Any]
    status: Literal["succeeded", "failed", "over_budget", "blocked"]
    tool_calls: Sequence[Mapping[str, Any]]
    skills: Sequence[str]
    context_files: Sequence[str]
    tokens: Mapping[str, int]
    cost_usd: float
    latency_ms: float
    person: str
    conversation: str
    completion_id: str
    engine: str
    rating: Literal["up", "down"]
    comment: str
    outcome: Literal["win", "loss"]


class Event(TypedDict):
    """A CloudEvent."""

    id: str
    type: str
    time: str
    position: int
    actor: str
    playbook: NotRequired[str]
    data: dict[str, Any]


class Pawl:
    """A connection to Pawl, by default from PAWL_URL and PAWL_KEY. A process needs one, and threads may share it."""

    def __init__(self, url: str = "", key: str = "", *, timeout: float = 5, buffer: int = 10_000) -> None:
        url = url or os.environ.get("PAWL_URL") or "http://127.0.0.1:8700"
        if not (key := key or os.environ.get("PAWL_KEY", "")):
            raise ValueError("Pawl needs a key: pass one, or set PAWL_KEY")
        self._connection = Connection(url, key, timeout)
        self._outbox = Outbox(self._connection, buffer)
        self._cache: dict[str, Cached] = {}
        atexit.register(self._flush_at_exit)

    def playbook(self, name: str, *, environment: str = "production", fallback: str | None = None) -> Playbook:
        """Return what is live. If Pawl does not say, return the last copy, or else the fallback, or else raise."""
        path = f"/v1/playbooks/{quote(name, safe='')}/live?{urlencode({'environment': environment})}"
        cached = self._cache.get(path) or self._cache.setdefault(path, Cached(self._connection, path))
        return cached.get(None if fallback is None else Playbook(name, None, {"instructions": fallback}))

    def report(self, playbook: Playbook, *, input: str | Sequence[Mapping[str, Any]], **run: Unpack[Run]) -> str:
        """Queue a run of the playbook, and return its id."""
        run["id"] = run.get("id") or str(uuid.uuid4())
        fields: dict[str, Any] = {"playbook": playbook.name, "input": input, **run}
        fields["at"] = datetime.now(UTC).isoformat()
        if playbook.version is None:
            fields["source"] = "helper"  # no version gave this answer, so none must be judged by it
        fields |= {name: playbook.content[name] for name in ("version", "house_version") if name in playbook.content}
        body = json.dumps(fields, allow_nan=False, ensure_ascii=False).encode(errors="replace")
        self._outbox.put(Letter(RUNS, body))
        return run["id"]

    def rate(self, run_id: str, rating: Literal["up", "down"], comment: str = "") -> None:
        """Queue a rating of a run, or of a completion that came through the gateway."""
        body = json.dumps({"rating": rating, "comment": comment}).encode()
        self._outbox.put(Letter(f"PUT /v1/runs/{quote(run_id, safe='')}/rating", body))

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the queue to empty, and return whether it did."""
        return self._outbox.flush(self._connection.timeout if timeout is None else timeout)

    @property
    def dropped(self) -> int:
        """How many runs and ratings were refused, or found the buffer full."""
        return self._outbox.dropped

    def events(self, *, after: int = 0, playbook: str = "", types: Sequence[str] = ()) -> Iterator[Event]:
        """Yield the events after a position, for ever. A lost connection resumes with no gap or repeat."""
        while True:
            query = urlencode({"after": after, "playbook": playbook, "type": ",".join(types)})
            headers = {"Accept": "text/event-stream"}
            try:
                with self._connection.open(f"GET /v1/events?{query}", headers=headers, timeout=SILENCE) as lines:
                    for line in lines:
                        if line.startswith(b"data:") and line.endswith(b"\n"):
                            event: Event = json.loads(line.removeprefix(b"data:"))
                            after = event["position"]
                            yield event
            except PawlError as error:
                if error.refused:
                    raise
            time.sleep(1)

    def _flush_at_exit(self) -> None:
        if not self.flush():
            log.error("exiting with runs or ratings that Pawl has not received")
