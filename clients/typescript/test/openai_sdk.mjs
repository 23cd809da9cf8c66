// Uses the official SDK as it comes, and prints what it saw. OPENAI_BASE_URL names the gateway.
import OpenAI from "openai";

const chat = new OpenAI().chat.completions;
const question = { role: "user", content: "Can I return it?" };
const request = { model: "playbook/support", messages: [question], metadata: { shop: "Acme" }, user: "ada" };
const tools = [{ type: "function", function: { name: "policy", parameters: { type: "object" } } }];

const plain = await chat.create(request).withResponse();
const chunks = [];
for await (const chunk of await chat.create({ ...request, stream: true, stream_options: { include_usage: true } })) {
  chunks.push(chunk);
}
const called = (await chat.create({ ...request, tools })).choices[0].message;
const result = { role: "tool", tool_call_id: called.tool_calls[0].id, content: "30 days" };
const afterTool = await chat.create({ ...request, messages: [question, called, result] });
const streamedCall = (await chat.stream({ ...request, tools }).finalMessage()).tool_calls[0];
const refusal = await chat.create({ ...request, model: "playbook/absent" }).catch((error) => error);

const seen = {
  plain: plain.data.choices[0].message.content,
  run: plain.response.headers.get("Pawl-Run-Id"),
  streamed: chunks.map((chunk) => chunk.choices[0]?.delta.content ?? "").join(""),
  streamed_id: chunks[0].id,
  streamed_tokens: chunks.at(-1).usage.completion_tokens,
  call: called.tool_calls[0].function.arguments,
  after_tool: afterTool.choices[0].message.content,
  streamed_call: streamedCall.function.arguments,
  refusal: refusal instanceof OpenAI.NotFoundError && refusal.code,
};
console.log(JSON.stringify(seen));
