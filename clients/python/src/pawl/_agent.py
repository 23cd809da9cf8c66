"""One function as an endpoint that Pawl can test."""

import hmac
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from socketserver import ThreadingMixIn
from typing import Any, Required, TypedDict
from wsgiref.simple_server import WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from pawl._http import log
from pawl._playbook import with_context

MAX_REQUEST_BYTES = 32 << 20


@dataclass(frozen=True)
class Case:
    """One question of a test. Answering it must take no real action."""

    system: str
    """The system message of the variant under test."""
    input: str
    history: Sequence[Mapping[str, str]]
    vars: Mapping[str, str]
    playbook: Mapping[str, Any]
    """The variant's whole content."""


class Reply(TypedDict, total=False):
    """An answer, with what went into it."""

    answer: Required[str]
    tool_calls: Sequence[Mapping[str, Any]]
    sources: Sequence[str | Mapping[str, str]]
    usage: Mapping[str, float]


Agent = Callable[[Case], str | Reply]


def agent_app(agent: Agent, *, key: str = "") -> WSGIApplication:
    """Return a WSGI application that answers whoever has the key, which is PAWL_AGENT_KEY by default."""
    if not (key := key or os.environ.get("PAWL_AGENT_KEY", "")):
        raise ValueError("an agent endpoint needs a key: pass one, or set PAWL_AGENT_KEY")

    def answer(environ: WSGIEnvironment) -> tuple[HTTPStatus, str]:
        if not hmac.compare_digest(environ.get("HTTP_AUTHORIZATION", "").encode("latin-1"), f"Bearer {key}".encode()):
            return HTTPStatus.UNAUTHORIZED, "{}"
        try:
            case = _read(environ)
        except ValueError, LookupError, TypeError, AttributeError:
            return HTTPStatus.BAD_REQUEST, "{}"
        try:
            reply = agent(case)
            return HTTPStatus.OK, json.dumps({"answer": reply} if isinstance(reply, str) else reply)
        except Exception:
            log.exception("the agent failed")
            return HTTPStatus.INTERNAL_SERVER_ERROR, "{}"

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        status, body = answer(environ)
        start_response(f"{status.value} {status.phrase}", [("Content-Type", "application/json")])
        return [body.encode()]

    return app


def _read(environ: WSGIEnvironment) -> Case:
    size = int(environ["CONTENT_LENGTH"])
    if not 0 < size <= MAX_REQUEST_BYTES:
        raise ValueError(size)
    request = json.loads(environ["wsgi.input"].read(size))
    playbook, case = request["playbook"], request["case"]
    system = with_context(playbook["instructions"], playbook)  # Pawl has filled in the variables
    return Case(system, case["input"], case.get("history", []), case.get("vars", {}), playbook)


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 128  # the default is below the number of cases that Pawl sends at once


def agent_server(agent: Agent, port: int, *, host: str = "127.0.0.1", key: str = "") -> WSGIServer:
    """Return a listening server for agent_app, with a thread for each request. Call its serve_forever."""
    return make_server(host, port, agent_app(agent, key=key), _Server)
