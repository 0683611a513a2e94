// POST …:streamGenerateContent, as Gemini CLI speaks it.

export const PATH = "/v1beta/models/stand-in:streamGenerateContent";

export const toolNames = (body) =>
  (body.tools ?? []).flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name));

export const latest = ({ contents }) => contents.slice(contents.findLastIndex(({ role }) => role === "model") + 1);

export function toolCall({ tool, shell, write }) {
  if (shell) return { name: "run_shell_command", input: { command: shell } };
  return write ? { name: "write_file", input: { file_path: write.path, content: write.content } } : tool;
}

export function stream({ text, call, usage }) {
  const parts = [text && { text }, call && { functionCall: { name: call.name, args: call.input } }].filter(Boolean);
  const usageMetadata = {
    promptTokenCount: usage.input + usage.cached,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: usage.output,
    totalTokenCount: usage.input + usage.cached + usage.output,
  };
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
}

const REFUSALS = {
  "rate-limit": [429, "RESOURCE_EXHAUSTED", "Too many requests for this key."],
  "usage-limit": [429, "RESOURCE_EXHAUSTED", "This plan's allowance is used up."],
  overloaded: [503, "UNAVAILABLE", "The model is overloaded."],
  login: [400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."],
  token: [401, "UNAUTHENTICATED", "This access token is not valid."],
  "no-model": [404, "NOT_FOUND", "No such model."],
  "bad-request": [400, "INVALID_ARGUMENT", "The request is malformed."],
};
const DETAILS = {
  login: { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "API_KEY_INVALID" },
  "usage-limit": {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    violations: [{ quotaId: "RequestsPerDay" }],
  },
};

export function refusal({ error }) {
  const [code, status, message] = REFUSALS[error];
  return { status: code, error: { error: { code, status, message, details: [DETAILS[error] ?? []].flat() } } };
}
