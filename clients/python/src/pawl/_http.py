"""Requests to Pawl."""

import json
import logging
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse

log = logging.getLogger("pawl")


class PawlError(Exception):
    """A request that failed. The status is 0 if no answer came, and the code empty if Pawl gave none."""

    def __init__(self, message: str, status: int = 0, code: str = "") -> None:
        super().__init__(message)
        self.status, self.code = status, code

    @property
    def refused(self) -> bool:
        """Whether Pawl itself, and no proxy before it, said no. Asking again would not help."""
        return bool(self.code) and 400 <= self.status < 500 and self.status != HTTPStatus.TOO_MANY_REQUESTS


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the key on to wherever a redirect points."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Connection:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError("Pawl's URL must start with http:// or https://")
        self._url, self.timeout = url.rstrip("/"), timeout
        self._headers = {"Authorization": f"Bearer {key.strip()}", "Content-Type": "application/json"}
        self._opener = urllib.request.build_opener(_NoRedirects)

    @contextmanager
    def open(
        self, route: str, body: bytes | None = None, headers: Mapping[str, str] = {}, timeout: float | None = None
    ) -> Iterator[HTTPResponse]:
        """Send a request such as "GET /v1/events". Any failure, in reading the response too, is a PawlError."""
        method, path = route.split(" ")
        request = urllib.request.Request(self._url + path, body, {**self._headers, **headers}, method=method)
        try:
            with self._opener.open(request, timeout=timeout or self.timeout) as response:
                yield response
        except urllib.error.HTTPError as error:
            with error:
                raise _problem(error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise PawlError(f"Pawl did not answer: {error}") from error


def _problem(response: urllib.error.HTTPError) -> PawlError:
    try:
        problem = json.load(response)
        return PawlError(problem["detail"], response.code, problem["code"])
    except OSError, HTTPException, ValueError, LookupError, TypeError:
        return PawlError(f"Pawl's address answered HTTP {response.code}", response.code)
