// POST /v1/responses, as Codex speaks it.

export const toolNames = (body) => (body.tools ?? []).map(({ name, type }) => name ?? type);

const isModels = ({ role, type }) => role === "assistant" || type === "function_call" || type === "custom_tool_call";

export const latest = ({ input }) => input.slice(input.findLastIndex(isModels) + 1);

export function toolCall({ tool, shell, write }, offered) {
  // OpenCode, under a subscription.
  if (shell && offered.includes("bash")) return { name: "bash", input: { command: shell, description: "Runs it" } };
  if (shell) return { name: "exec_command", input: { cmd: shell } };
  if (!write) return tool;
  const lines = write.content.replace(/\n$/, "").split("\n");
  const patch = ["*** Begin Patch", `*** Add File: ${write.path}`, ...lines.map((line) => `+${line}`), "*** End Patch"];
  // For a model that it doesn't know, Codex offers no patch tool, and takes patches through the shell.
  return offered.includes("apply_patch")
    ? { name: "apply_patch", input: patch.join("\n") }
    : toolCall({ shell: `apply_patch <<'PATCH'\n${patch.join("\n")}\nPATCH` }, offered);
}

function callItem(id, { name, namespace, input }) {
  const item = { id: `fc_${id}`, call_id: `call_${id}`, name, namespace, status: "completed" };
  return typeof input === "string"
    ? { ...item, type: "custom_tool_call", input }
    : { ...item, type: "function_call", arguments: JSON.stringify(input) };
}

export function stream({ id, model, text, call, usage }) {
  const output = [
    text && { id: `msg_${id}`, type: "message", role: "assistant", content: [{ type: "output_text", text }] },
    call && callItem(id, call),
  ].filter(Boolean);
  const response = { id: `resp_${id}`, model };
  const billed = {
    input_tokens: usage.input + usage.cached,
    input_tokens_details: { cached_tokens: usage.cached },
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: usage.input + usage.cached + usage.output,
  };
  return [
    { type: "response.created", response },
    ...output.flatMap((item, index) => [
      { type: "response.output_item.added", output_index: index, item },
      { type: "response.output_item.done", output_index: index, item },
    ]),
    { type: "response.completed", response: { ...response, status: "completed", output, usage: billed } },
  ];
}

const REFUSALS = {
  "rate-limit": [429, "rate_limit_exceeded", "Too many requests for this key."],
  "usage-limit": [429, "usage_limit_reached", "This plan's allowance is used up."],
  overloaded: [503, "server_is_overloaded", "The server is overloaded."],
  login: [401, "invalid_api_key", "Incorrect API key provided."],
  "no-model": [404, "model_not_found", "No such model."],
  "bad-request": [400, "invalid_request_error", "The request is malformed."],
};

export function refusal({ error, resetsAt }) {
  const [status, code, message] = REFUSALS[error];
  const headers = resetsAt && { "retry-after": Math.max(0, Math.ceil((resetsAt - Date.now()) / 1000)) };
  const plan = error === "usage-limit" && resetsAt && { plan_type: "plus", resets_at: Math.ceil(resetsAt / 1000) };
  return { status, headers, error: { error: { type: code, code, message, ...plan } } };
}
