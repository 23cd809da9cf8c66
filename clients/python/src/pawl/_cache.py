"""One playbook, kept current."""

import json
import threading
import time
from http import HTTPStatus

from pawl._http import Connection, PawlError, log
from pawl._playbook import Playbook

MAX_AGE = 0.5  # seconds before a copy is checked again
GRACE = 0.25  # how long a check may hold up a caller who has something to go on with


class Cached:
    """Checks only when asked, so an idle process sends nothing, and one that was frozen or forked is still current."""

    def __init__(self, connection: Connection, path: str) -> None:
        self._connection, self._path = connection, path
        self._lock = threading.Lock()
        self._check: threading.Thread | None = None
        self._began = self._deadline = 0.0
        self._etag = ""
        self._playbook: Playbook | None = None
        self._error: PawlError | None = None

    def get(self, fallback: Playbook | None) -> Playbook:
        with self._lock:
            now = time.monotonic()
            if self._check is None or (not self._check.is_alive() and now - self._began >= MAX_AGE):
                self._began, self._deadline = now, now + (GRACE if self._check else self._connection.timeout)
                self._check = threading.Thread(target=self._fetch, name="pawl-playbook", daemon=True)
                self._check.start()
            check, deadline = self._check, self._deadline
        check.join(max(0, deadline - now) if self._playbook or fallback else None)
        if playbook := self._playbook or fallback:
            return playbook
        error = self._error or PawlError("Pawl did not answer")
        raise PawlError(str(error), error.status, error.code)  # one raised again and again would grow its traceback

    def _fetch(self) -> None:
        try:
            with self._connection.open(f"GET {self._path}", headers={"If-None-Match": self._etag}) as response:
                live = json.load(response)
                if not isinstance(live, dict) or not {"name", "version", "instructions"} <= live.keys():
                    raise PawlError("the answer is not a playbook")
                self._playbook = Playbook(live["name"], live["version"], live)
                self._etag, self._error = response.headers.get("ETag", ""), None
        except PawlError as error:
            unchanged = error.status == HTTPStatus.NOT_MODIFIED
            if not unchanged and self._error is None:
                log.warning("cannot fetch %s: %s", self._path, error)
            self._error = None if unchanged else error
