"""Lets the Go tests work the client: each line of input names an action, and is answered by a line of JSON."""

import json
import sys
import threading
from typing import Any

from pawl import Case, MissingVariablesError, Pawl, PawlError, Playbook, Reply, agent_server

pawl = Pawl(buffer=300)
stream = pawl.events(types=["playbook.version_went_live"])


def get(name: str, fallback: str | None = None) -> dict[str, Any]:
    playbook = pawl.playbook(name, fallback=fallback)
    return {"version": playbook.version, "system": playbook.render({"shop": "Acme"})}


def render(content: dict[str, Any], values: dict[str, str]) -> dict[str, Any]:
    return {"system": Playbook("any", 1, content).render(values)}


def report(name: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    playbook = pawl.playbook(name, fallback="Be brief.")
    return {"ids": [pawl.report(playbook, **run) for run in runs]}


def rate(run_id: str) -> dict[str, Any]:
    pawl.rate(run_id, "down", "Curt")
    return {}


def flush(seconds: float) -> dict[str, Any]:
    return {"sent": pawl.flush(seconds), "dropped": pawl.dropped}


def event() -> dict[str, Any]:
    return dict(next(stream))


def recite(case: Case) -> str | Reply:
    if case.input == "Crash":
        raise RuntimeError("as asked")
    return {"answer": case.system, "usage": {"cost_usd": 0.25}} if "returns" in case.input else case.system


def serve() -> dict[str, Any]:
    server = agent_server(recite, 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return {"port": server.server_port}


actions = {action.__name__: action for action in (get, render, report, rate, flush, event, serve)}
for line in sys.stdin:
    name, *arguments = json.loads(line)
    try:
        result = actions[name](*arguments)
    except MissingVariablesError as error:
        result = {"missing": error.names}
    except PawlError as error:
        result = {"status": error.status, "code": error.code}
    print(json.dumps(result), flush=True)
