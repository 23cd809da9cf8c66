"""Uses the official SDK as it comes, and prints what it saw. OPENAI_BASE_URL names the gateway."""

import json

import openai

chat = openai.OpenAI().chat.completions
question = {"role": "user", "content": "Can I return it?"}
request = {"model": "playbook/support", "messages": [question], "metadata": {"shop": "Acme"}, "user": "ada"}
tools = [{"type": "function", "function": {"name": "policy", "parameters": {"type": "object"}}}]

plain = chat.with_raw_response.create(**request)
chunks = list(chat.create(**request, stream=True, stream_options={"include_usage": True}))
called = chat.create(**request, tools=tools).choices[0].message
result = {"role": "tool", "tool_call_id": called.tool_calls[0].id, "content": "30 days"}
after_tool = chat.create(**{**request, "messages": [question, called, result]})
with chat.stream(**request, tools=tools) as stream:
    streamed_call = stream.get_final_completion().choices[0].message.tool_calls[0]
try:
    chat.create(**{**request, "model": "playbook/absent"})
except openai.NotFoundError as error:
    refusal = error.code

seen = {
    "plain": plain.parse().choices[0].message.content,
    "run": plain.headers["Pawl-Run-Id"],
    "streamed": "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices),
    "streamed_id": chunks[0].id,
    "streamed_tokens": chunks[-1].usage.completion_tokens,
    "call": called.tool_calls[0].function.arguments,
    "after_tool": after_tool.choices[0].message.content,
    "streamed_call": streamed_call.function.arguments,
    "refusal": refusal,
}
print(json.dumps(seen))
