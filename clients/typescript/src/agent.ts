import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, RequestListener } from "node:http";
import { json } from "node:stream/consumers";

import type { ToolCall } from "./client.js";
import { type Content, withContext } from "./playbook.js";

const maxRequestBytes = 32 << 20;

/** One question of a test. Answering it must take no real action. */
export interface Case {
  /** The system message of the variant under test. */
  system: string;
  input: string;
  history: { role: string; content: string }[];
  vars: Record<string, string>;
  /** The variant's whole content. */
  playbook: Content;
}

/** An answer, with what went into it. */
export interface Reply {
  answer: string;
  tool_calls?: ToolCall[];
  sources?: (string | { name: string; text: string })[];
  usage?: { cost_usd?: number };
}

export type Agent = (question: Case) => string | Reply | Promise<string | Reply>;

/** Returns a listener for node:http that answers whoever has the key, which is PAWL_AGENT_KEY by default. */
export function agentHandler(agent: Agent, { key = process.env.PAWL_AGENT_KEY }: { key?: string } = {}): RequestListener {
  if (!key) throw new TypeError("an agent endpoint needs a key: pass one, or set PAWL_AGENT_KEY");
  const wanted = digest(`Bearer ${key}`);

  async function answer(request: IncomingMessage): Promise<[status: number, body?: string]> {
    if (!timingSafeEqual(digest(request.headers.authorization ?? ""), wanted)) return [401];
    const question = await read(request).catch(() => undefined);
    if (!question) return [400];
    try {
      const reply = await agent(question);
      return [200, JSON.stringify(typeof reply === "string" ? { answer: reply } : reply)];
    } catch (error) {
      console.error("pawl: the agent failed:", error);
      return [500];
    }
  }

  return (request, response) => {
    void answer(request).then(([status, body = "{}"]) => response.writeHead(status, { "Content-Type": "application/json" }).end(body));
  };
}

async function read(request: IncomingMessage): Promise<Case> {
  if (!(Number(request.headers["content-length"]) <= maxRequestBytes)) throw new RangeError("no length, or too long");
  const { playbook, case: asked } = (await json(request)) as { playbook: Content; case: Partial<Case> & { input: string } };
  const system = withContext(playbook.instructions, playbook); // Pawl has filled in the variables
  return { system, input: asked.input, history: asked.history ?? [], vars: asked.vars ?? {}, playbook };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
