// POST /v1/messages, as Claude Code, pi and OpenCode speak it.

export const toolNames = (body) => (body.tools ?? []).map(({ name }) => name);

export const latest = ({ messages }) => messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);

export function toolCall({ tool, shell, write }, offered) {
  const isClaude = offered.some((name) => /^[A-Z]/.test(name));
  const isOpenCode = offered.includes("todowrite");
  if (shell && isOpenCode) return { name: "bash", input: { command: shell, description: "Runs a command" } };
  if (write && isOpenCode) return { name: "write", input: { filePath: write.path, content: write.content } };
  if (shell) return { name: isClaude ? "Bash" : "bash", input: { command: shell } };
  if (write && isClaude) return { name: "Write", input: { file_path: write.path, content: write.content } };
  return write ? { name: "write", input: write } : tool;
}

export function stream({ id, model, text, call, usage }) {
  const blocks = [
    text && [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ],
    call && [
      { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
    ],
  ].filter(Boolean);
  // As with the real service, the output is not counted until the message ends.
  const opening = {
    input_tokens: usage.input,
    cache_read_input_tokens: usage.cached,
    cache_creation_input_tokens: 0,
    output_tokens: 1,
  };
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: opening },
    },
    ...blocks.flatMap(([block, delta], index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason: call ? "tool_use" : "end_turn", stop_sequence: null },
      usage: { output_tokens: usage.output },
    },
    { type: "message_stop" },
  ];
}

const REFUSALS = {
  "rate-limit": [429, "rate_limit_error", "Too many requests for this key."],
  "usage-limit": [429, "rate_limit_error", "This plan's allowance is used up."],
  overloaded: [529, "overloaded_error", "Overloaded"],
  login: [401, "authentication_error", "invalid x-api-key"],
  "no-model": [404, "not_found_error", "model: no such model"],
  "bad-request": [400, "invalid_request_error", "The request is malformed."],
};

export function refusal({ error, resetsAt }) {
  const [status, type, message] = REFUSALS[error];
  const headers = resetsAt && {
    "retry-after": Math.max(0, Math.ceil((resetsAt - Date.now()) / 1000)),
    ...(error === "usage-limit" && {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-reset": Math.ceil(resetsAt / 1000),
    }),
  };
  return { status, headers, error: { type: "error", error: { type, message } } };
}
