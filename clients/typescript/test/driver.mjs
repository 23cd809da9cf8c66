// Lets the Go tests work the client: each line of input names an action, and is answered by a line of JSON.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

import { agentHandler, MissingVariablesError, Pawl, PawlError, Playbook } from "pawl-client";

const pawl = new Pawl({ buffer: 300 });
const stream = pawl.events({ types: ["playbook.version_went_live"] });

function recite({ input, system }) {
  if (input === "Crash") throw new Error("as asked");
  return input.includes("returns") ? { answer: system, usage: { cost_usd: 0.25 } } : system;
}

const actions = {
  async get(name, fallback) {
    const playbook = await pawl.playbook(name, { fallback });
    return { version: playbook.version ?? null, system: playbook.render({ shop: "Acme" }) };
  },
  render: (content, values) => ({ system: new Playbook("any", content).render(values) }),
  async report(name, runs) {
    const playbook = await pawl.playbook(name, { fallback: "Be brief." });
    return { ids: runs.map((run) => pawl.report(playbook, run)) };
  },
  rate: (id) => pawl.rate(id, "down", "Curt") ?? {},
  flush: async (seconds) => ({ sent: await pawl.flush(1000 * seconds), dropped: pawl.dropped }),
  event: async () => (await stream.next()).value,
  async serve() {
    const server = createServer(agentHandler(recite)).listen(0, "127.0.0.1").unref();
    await once(server, "listening");
    return { port: server.address().port };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify(await actions[name](...args)));
  } catch (error) {
    if (error instanceof MissingVariablesError) console.log(JSON.stringify({ missing: error.names }));
    else if (error instanceof PawlError) console.log(JSON.stringify({ status: error.status, code: error.code }));
    else throw error;
  }
}
await stream.return();
