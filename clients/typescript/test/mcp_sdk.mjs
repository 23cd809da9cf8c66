// Drives an improvement session through the official MCP SDK, and prints what it saw.
// Given the path of the pawl program it speaks to `pawl mcp`, and otherwise to /mcp.
import { URL } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { PAWL_URL, PAWL_KEY, VIEWER_KEY, PAWL_PROGRAM } = process.env;

async function connect(key) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    PAWL_PROGRAM
      ? new StdioClientTransport({ command: PAWL_PROGRAM, args: ["mcp"], env: { PAWL_URL, PAWL_KEY: key } })
      : new StreamableHTTPClientTransport(new URL("/mcp", PAWL_URL), { requestInit: { headers: { Authorization: `Bearer ${key}` } } }),
  );
  return client;
}

const [editor, viewer] = await Promise.all([connect(PAWL_KEY), connect(VIEWER_KEY)]);
const use = async (name, args, client = editor) => (await client.callTool({ name, arguments: args })).structuredContent;
const name = "support";

const seen = {
  read_only: (await editor.listTools()).tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name).sort(),
  listed: await use("list", { type: "playbook" }, viewer),
  playbook: await use("get", { type: "playbook", name }, viewer),
  viewer_starts: await use("start_session", { name, dataset: "faq", budget_usd: 3 }, viewer),
  steps: [],
};

const { id } = await use("start_session", { name, dataset: "faq", budget_usd: 3 });
seen.viewer_reads = await use("get", { type: "session", name, id }, viewer);
while ((await use("get", { type: "session", name, id, wait: 60 })).status === "waiting") {
  seen.unconfirmed = await use("continue_session", { name, id });
  const { step, estimate_usd } = await use("estimate_step", { name, id });
  seen.steps.push((await use("continue_session", { name, id, step, estimate_usd, confirmed: true })).step);
}
seen.finished = await use("finish_session", { name, id, publish: true, confirmed: true });

console.log(JSON.stringify(seen));
await Promise.all([editor.close(), viewer.close()]);
