import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import { Cached } from "./cache.js";
import { asPawlError, Connection } from "./http.js";
import { Outbox, runsPath } from "./outbox.js";
import { Playbook } from "./playbook.js";

export interface Options {
  /** PAWL_URL by default, or else the local server. */
  url?: string;
  /** PAWL_KEY by default. */
  key?: string;
  /** Of each request, and of the flush at exit; 5,000 by default. */
  timeoutMs?: number;
  /** How many runs and ratings may wait; 10,000 by default. */
  buffer?: number;
  /** Is told of trouble in the background; console.warn by default. */
  warn?: (message: string) => void;
}

export interface ToolCall {
  name: string;
  arguments?: unknown;
  result?: string;
}

/** The fields of POST /v1/runs. */
export interface Run {
  id?: string;
  input: string | readonly object[];
  output?: string;
  vars?: Record<string, unknown>;
  status?: "succeeded" | "failed" | "over_budget" | "blocked";
  tool_calls?: ToolCall[];
  skills?: string[];
  context_files?: string[];
  tokens?: { input?: number; cached?: number; output?: number; reasoning?: number };
  cost_usd?: number;
  latency_ms?: number;
  person?: string;
  conversation?: string;
  completion_id?: string;
  engine?: string;
  rating?: "up" | "down";
  comment?: string;
  outcome?: "win" | "loss";
}

/** A CloudEvent. */
export interface PawlEvent {
  id: string;
  type: string;
  time: string;
  position: number;
  actor: string;
  playbook?: string;
  data: Record<string, unknown>;
}

/** A connection to Pawl. A process needs one. */
export class Pawl {
  readonly #connection: Connection;
  readonly #outbox: Outbox;
  readonly #cache = new Map<string, Cached>();

  constructor({ url = process.env.PAWL_URL, key = process.env.PAWL_KEY, timeoutMs = 5000, buffer = 10_000, warn = toConsole }: Options = {}) {
    if (!key) throw new TypeError("Pawl needs a key: pass one, or set PAWL_KEY");
    this.#connection = new Connection(url || "http://127.0.0.1:8700", key, timeoutMs, warn);
    this.#outbox = new Outbox(this.#connection, buffer);
  }

  /** Returns what is live. If Pawl does not say, returns the last copy, or else the fallback, or else throws. */
  playbook(name: string, { environment = "production", fallback }: { environment?: string; fallback?: string } = {}): Promise<Playbook> {
    const path = `/v1/playbooks/${encodeURIComponent(name)}/live?environment=${encodeURIComponent(environment)}`;
    const cached = this.#cache.get(path) ?? new Cached(this.#connection, name, path);
    this.#cache.set(path, cached);
    return cached.get(fallback === undefined ? undefined : new Playbook(name, { instructions: fallback }));
  }

  /** Queues a run of the playbook, and returns its id. */
  report(playbook: Playbook, run: Run): string {
    const id = run.id || randomUUID();
    const { version, house_version } = playbook.content;
    // No version gave a fallback's answer, so none must be judged by it.
    const origin = version === undefined ? { source: "helper" } : { version, house_version };
    this.#outbox.put({ path: runsPath, body: JSON.stringify({ playbook: playbook.name, ...origin, at: new Date(), ...run, id }) });
    return id;
  }

  /** Queues a rating of a run, or of a completion that came through the gateway. */
  rate(runId: string, rating: "up" | "down", comment?: string): void {
    this.#outbox.put({ path: `${runsPath}/${encodeURIComponent(runId)}/rating`, body: JSON.stringify({ rating, comment }) });
  }

  /** Waits for the queue to empty, and returns whether it did. */
  flush(timeoutMs = this.#connection.timeoutMs): Promise<boolean> {
    return this.#outbox.flush(timeoutMs);
  }

  /** How many runs and ratings were refused, or found the buffer full. */
  get dropped(): number {
    return this.#outbox.dropped;
  }

  /** Yields the events after a position, until the signal. A lost connection resumes with no gap or repeat. */
  async *events(filter: { after?: number; playbook?: string; types?: string[]; signal?: AbortSignal } = {}): AsyncGenerator<PawlEvent, void> {
    const { after = 0, playbook = "", types = [], signal = new AbortController().signal } = filter;
    const query = new URLSearchParams({ after: String(after), playbook, type: types.join() });
    while (!signal.aborted) {
      try {
        const response = await this.#connection.open("GET", `/v1/events?${query.toString()}`, { headers: { Accept: "text/event-stream" }, signal });
        for await (const line of linesOf(response)) {
          if (!line.startsWith("data:")) continue;
          const event = JSON.parse(line.slice("data:".length)) as PawlEvent;
          query.set("after", String(event.position));
          yield event;
        }
      } catch (error) {
        if (asPawlError(error).refused) throw error;
      }
      await sleep(1000, undefined, { signal }).catch(() => undefined);
    }
  }
}

/** Leaves out a last line that was cut. */
async function* linesOf(response: Response): AsyncGenerator<string> {
  let rest = "";
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

function toConsole(message: string): void {
  console.warn(`pawl: ${message}`);
}
