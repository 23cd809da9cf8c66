"""Runs and ratings on their way to Pawl."""

import threading
from collections import deque
from http import HTTPStatus
from typing import NamedTuple

from pawl._http import Connection, PawlError, log

RUNS = "POST /v1/runs"
MAX_BATCH, MAX_BATCH_BYTES = 100, 1 << 20
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0


class Letter(NamedTuple):
    route: str
    body: bytes


class Outbox:
    """Sends in order, and keeps each letter until Pawl answers. A run has its id, so sending it twice is safe."""

    def __init__(self, connection: Connection, capacity: int) -> None:
        self._connection, self._capacity = connection, capacity
        self._letters: deque[Letter] = deque()
        self._changed = threading.Condition()
        self._sender: threading.Thread | None = None
        self._full = False
        self.dropped = 0

    def put(self, letter: Letter) -> None:
        with self._changed:
            was_full, self._full = self._full, len(self._letters) >= self._capacity
            if self._full:
                self.dropped += 1
                if not was_full:
                    log.warning("the buffer is full: new runs and ratings are dropped until Pawl answers")
            else:
                self._letters.append(letter)
            if self._sender is None or not self._sender.is_alive():  # a fork leaves it behind
                self._sender = threading.Thread(target=self._send_all, name="pawl-outbox", daemon=True)
                self._sender.start()

    def flush(self, timeout: float) -> bool:
        with self._changed:
            self._changed.notify_all()  # which ends a pause
            return self._changed.wait_for(lambda: not self._letters, timeout)

    def _send_all(self) -> None:
        pause = FIRST_PAUSE
        while batch := self._next_batch():
            try:
                self._send(batch)
                pause = FIRST_PAUSE
            except PawlError as error:
                if pause == FIRST_PAUSE:
                    log.warning("runs and ratings are kept for later: %s", error)
                with self._changed:
                    self._changed.wait(pause)
                pause = min(2 * pause, LONGEST_PAUSE)

    def _next_batch(self) -> list[Letter]:
        with self._changed:
            batch: list[Letter] = []
            size = 0
            for letter in self._letters:
                size += len(letter.body)
                if batch and not (letter.route == batch[0].route == RUNS and size <= MAX_BATCH_BYTES):
                    break
                batch.append(letter)
                if len(batch) == MAX_BATCH:
                    break
            if not batch:
                self._sender = None
            return batch

    def _send(self, batch: list[Letter]) -> None:
        body = b",".join(letter.body for letter in batch)
        try:
            with self._connection.open(batch[0].route, b"[%s]" % body if len(batch) > 1 else body):
                pass
        except PawlError as error:
            # A proxy's limit on size is as final as Pawl's.
            if not error.refused and error.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise
            if len(batch) > 1:  # an array is refused whole, and one bad run must not take the rest with it
                for letter in batch:
                    self._send([letter])
                return
            log.error("%s was refused, and is dropped: %s", batch[0].route, error)
            with self._changed:
                self.dropped += 1
        with self._changed:
            for _ in batch:
                self._letters.popleft()
            if not self._letters:
                self._changed.notify_all()
