"""Measures what a session, autopilot and GEPA each gain from a weak prompt, on cases that none of them saw.

Name the model in OPENAI_BASE_URL, OPENAI_API_KEY, PAWL_MODEL and PAWL_MODEL_PRICE. docs/gains.md has the method.
"""

import argparse
import csv
import json
import os
import random
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from gepa.adapters.default_adapter.default_adapter import DefaultDataInst, EvaluationResult
from gepa.api import optimize

ANSWER_TOKENS = 10  # every right answer is a few tokens long
LANES = 2

type Case = tuple[str, str]


def banking(data: Path) -> list[Case]:
    """The messages of banking77's first eight intents."""
    with (data / "banking77.csv").open(newline="", encoding="utf-8") as file:
        rows = [(row["text"].strip(), row["category"]) for row in csv.DictReader(file)]
    labels = list(dict.fromkeys(label for _, label in rows))[:8]
    return [row for row in rows if row[1] in labels]


def sports(data: Path) -> list[Case]:
    examples = json.loads((data / "sports_understanding.json").read_text(encoding="utf-8"))["examples"]
    return [(example["input"], example["target"]) for example in examples]


TASKS = {
    "banking": (banking, "Reply with the intent of the customer's message."),
    "sports": (sports, "Answer the question."),
}


def deal(cases: list[Case], seed: int, sizes: Sequence[int]) -> list[list[Case]]:
    """Deals disjoint hands of some sizes, each with about as many cases of each label."""
    by_label: dict[str, list[Case]] = {}
    for case in random.Random(seed).sample(sorted(dict(cases).items()), len(dict(cases))):
        by_label.setdefault(case[1], []).append(case)
    deck = iter([case for one_of_each in zip(*by_label.values(), strict=False) for case in one_of_each])
    return [[next(deck) for _ in range(size)] for size in sizes]


def send(url: str, key: str, method: str = "GET", body: Any = None) -> Any:
    data = body.encode() if isinstance(body, str) else None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    try:
        with urlopen(Request(url, data, headers, method=method)) as response:
            return json.load(response)
    except HTTPError as refusal:
        raise SystemExit(f"{method} {url}: {refusal.read().decode()}") from None


def chat(messages: Any, **settings: Any) -> str:
    request = {"model": os.environ["PAWL_MODEL"], "messages": messages, **settings}
    url = os.environ["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions"
    return send(url, os.getenv("OPENAI_API_KEY", ""), "POST", request)["choices"][0]["message"]["content"] or ""


def answer(messages: Any) -> str:
    return chat(messages, temperature=0, max_tokens=ANSWER_TOKENS)


def right(given: str, expected: str) -> bool:
    return given.strip(" \n.\"'`*").casefold() == expected.casefold()


@cache
def score(instructions: str, cases: tuple[Case, ...]) -> int:
    def passes(case: Case) -> bool:
        return right(
            answer([{"role": "system", "content": instructions}, {"role": "user", "content": case[0]}]), case[1]
        )

    with ThreadPoolExecutor(LANES) as pool:
        return sum(pool.map(passes, cases))


@dataclass
class Outcome:
    instructions: str
    calls: int
    story: str


@dataclass
class Pawl:
    url: str
    key: str

    def __call__(self, route: str, body: Any = None) -> Any:
        method, path = route.split(" ")
        return send(f"{self.url}/v1/{path}", self.key, method, body)

    def outcome(self, story: str) -> Outcome:
        return Outcome(self("GET playbooks/task/live")["instructions"], self.calls(), story)

    def calls(self) -> int:
        with urlopen(Request(f"{self.url}/metrics", headers={"Authorization": f"Bearer {self.key}"})) as response:
            lines = response.read().decode().splitlines()
        return sum(int(line.split()[-1]) for line in lines if line.startswith("pawl_model_calls_total"))


@contextmanager
def serve(binary: str, prompt: str, training: list[Case], held_out: list[Case], settings: str) -> Iterator[Pawl]:
    """A server of its own, with the weak prompt as the playbook task."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    pawl = Pawl(f"http://{address}", secrets.token_hex(16))
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "HOME": home, "PAWL_ADMIN_KEY": pawl.key}
        server = subprocess.Popen([binary, "serve", "--listen", address, "--data", home], env=env)
        try:
            while server.poll() is None:
                try:
                    profile = pawl("GET models")["items"][0]
                    break
                except URLError:
                    time.sleep(0.1)
            pawl("PUT models/default", {**profile, "concurrency": LANES})
            sides = {"train": training, "holdout": held_out}
            rows = [{"input": q, "expected": a, "split": side} for side, cases in sides.items() for q, a in cases]
            pawl("POST datasets/cases/cases?grade=equals", rows)
            head = f"samples: cases\ntemperature: 0\nmax_tokens: {ANSWER_TOKENS}\n{settings}"
            pawl("PUT playbooks/task/file", f"---\n{head}\n---\n{prompt}")
            yield pawl
        finally:
            server.terminate()
            server.wait()


def session(pawl: Pawl) -> Outcome:
    """Plays a person who takes every step, rewords nothing, and publishes the first attempt that helped."""
    path = "playbooks/task/improvements/" + pawl("POST playbooks/task/improvements", {"budget_usd": 5})["id"]
    while True:
        now = pawl(f"GET {path}?wait=60")
        if now["status"] in ("queued", "running"):
            continue
        if now["step"] == "changes":
            print(json.dumps(pawl(f"GET {path}/changes"), indent=1), flush=True)
        if now["status"] == "ready":
            pawl(f"POST {path}/finish", {"confirmed": True, "publish": True})
        if now["status"] in ("ready", "failed") or now.get("try_again_blocked") or now.get("next_step_blocked"):
            return pawl.outcome(f"{len(now['rounds'])} attempt(s). {now['summary']}")
        pawl(f"POST {path}/continue", {**pawl(f"POST {path}/continue/estimate"), "confirmed": True})


def autopilot(pawl: Pawl) -> Outcome:
    """Runs one check, and waits for the rewrite and shadow test that it leads to."""
    pawl("POST playbooks/task/check")
    while True:
        book = pawl("GET playbooks/task")
        if book.get("last_check") and not any(book.get(work) for work in ("checking", "rewriting", "testing")):
            tried = book["versions"] or book.get("refused_candidates") or [book["last_check"]]
            return pawl.outcome(tried[0].get("outcome") or json.dumps(tried[0]))
        time.sleep(1)


def gepa(prompt: str, training: list[Case], held_out: list[Case], budget: int, seed: int) -> Outcome:
    """Runs it with its defaults, until it has made as many calls. Its reflections count, as Pawl's helpers do."""
    calls = 0

    def counted(reply: str) -> str:
        nonlocal calls
        calls += 1
        return reply

    def grade(data: DefaultDataInst, response: str) -> EvaluationResult:
        passed = right(response, data["answer"])
        rule = f"The answer must be exactly '{data['answer']}', and nothing else."
        return EvaluationResult(float(passed), f"{'Right' if passed else 'Wrong'}. {rule}")

    def instances(cases: list[Case]) -> list[DefaultDataInst]:
        return [{"input": q, "answer": a, "additional_context": {}} for q, a in cases]

    result: Any = optimize(
        {"instructions": prompt},
        instances(training),
        instances(held_out),
        task_lm=lambda messages: counted(answer(messages)),
        reflection_lm=lambda prompt: counted(chat([{"role": "user", "content": prompt}], max_tokens=1000)),
        evaluator=grade,
        stop_callbacks=lambda gepa_state: calls >= budget,
        seed=seed,
    )
    return Outcome(result.best_candidate["instructions"], calls, f"{result.num_candidates - 1} candidate(s) kept.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("data", type=Path, help="the folder of banking77.csv or sports_understanding.json")
    parser.add_argument("--pawl", default="pawl", help="the binary")
    parser.add_argument("--cases", type=int, default=16, help="how many train, and how many more are held out")
    parser.add_argument("--final", type=int, default=48, help="how many score the result")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["session", "autopilot"], help="run one, and leave the final cases unasked")
    args = parser.parse_args()
    read, prompt = TASKS[args.task]
    # The final cases are the same for every seed, so trying other seeds never shows them to a helper.
    (final,) = deal(read(args.data), 0, [args.final])
    training, held_out = deal([case for case in read(args.data) if case not in final], args.seed, [args.cases] * 2)

    outcomes = {}
    for work, settings in ((session, ""), (autopilot, "autopilot: true")):
        if args.only in (None, work.__name__):
            with serve(args.pawl, prompt, training, held_out, settings) as pawl:
                outcomes[work.__name__] = work(pawl)
            print(work.__name__, outcomes[work.__name__], flush=True)
    if args.only:
        return
    outcomes["GEPA"] = gepa(prompt, training, held_out, max(o.calls for o in outcomes.values()), args.seed)
    print("GEPA", outcomes["GEPA"], flush=True)

    before = score(prompt, tuple(final))
    print(f"\nThe weak prompt gets {before} of {len(final)} right.")
    for name, outcome in outcomes.items():
        after = score(outcome.instructions, tuple(final))
        gain = 100 * (after - before) / len(final)
        print(f"{name}: {after} right, {gain:+.1f} points in {outcome.calls} calls, {gain / outcome.calls:.2f} a call")


if __name__ == "__main__":
    main()
