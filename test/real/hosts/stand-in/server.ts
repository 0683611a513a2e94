import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import * as anthropic from "./anthropic.ts";
import * as google from "./google.ts";
import * as openai from "./openai.ts";

const ROUTES = { "/v1/messages": anthropic, "/v1/responses": openai, [google.PATH]: google };
const USAGE = { input: 1000, cached: 200, output: 50 };

/**
 * A model server that says what its script says. A script is a list of replies, or a function that is given each
 * request and returns (or resolves to) one. When it has no reply left, the model says "Done.". A reply is:
 *
 * - `"words"` or `{ text }`, which ends the turn;
 * - a tool call, with or without `text`: `{ shell: command }` and `{ write: { path, content } }` use whichever tool
 *   the host offers for that, and `{ tool: { name, input } }` is sent as it is;
 * - `{ error: "rate-limit" | "usage-limit", resetsAt: Date }`: a 429 for an API key, or for a subscription;
 * - `{ error: "overloaded" | "login" | "no-model" | "bad-request" }`, and `"token"`, which is Google's refusal of a subscription;
 * - `{ hang: true }`, which never answers, and `{ drop: true }`, which cuts the connection;
 * - `{ text, cut: true }`, which cuts it in the middle of the answer.
 *
 * `usage: { input, cached, output }` on a reply changes what it is billed.
 */
export async function startStandIn(script = []) {
  let next = () => undefined;
  const model = {
    url: "",
    /** The agent's requests: `{ at, path, headers, body, tools, text, latest, reply }`. `text` is every string in the
     * body, and `latest` those that follow the model's last answer. */
    requests: [],
    /** A host's own errands, such as asking for a title. They offer no tools and take nothing from the script. */
    errands: [],
    billed: { input: 0, cached: 0, output: 0, tokens: 0 },
    /** Replaces the script. */
    play(replies) {
      const left = typeof replies === "function" ? [] : [...replies];
      next = typeof replies === "function" ? replies : () => left.shift();
    },
  };
  model.play(script);

  let answers = 0;
  const server = createServer(async (incoming, response) => {
    const path = new URL(incoming.url, model.url).pathname;
    const raw = await readText(incoming).catch(() => undefined);
    const api = incoming.method === "POST" && raw !== undefined && ROUTES[path];
    if (!api) return void response.writeHead(404).end();

    const body = JSON.parse(raw);
    const tools = api.toolNames(body);
    const request = { at: Date.now(), path, headers: incoming.headers, body, tools };
    Object.assign(request, { text: stringsIn(body), latest: stringsIn(api.latest(body)) });
    (tools.length > 0 ? model.requests : model.errands).push(request);
    const scripted = (tools.length > 0 ? await next(request) : undefined) ?? "Done.";
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    request.reply = reply;
    if (reply.hang) return;
    if (reply.drop) return void response.destroy();
    if (reply.error) {
      const { status, headers, error } = api.refusal(reply);
      response.writeHead(status, { "content-type": "application/json", ...headers });
      return void response.end(JSON.stringify(error));
    }

    const usage = { ...USAGE, ...reply.usage };
    for (const kind of Object.keys(USAGE)) {
      model.billed[kind] += usage[kind];
      model.billed.tokens += usage[kind];
    }
    const answer = { id: ++answers, model: body.model, text: reply.text, call: api.toolCall(reply, tools), usage };
    response.writeHead(200, { "content-type": "text/event-stream" });
    const events = api.stream(answer);
    for (const event of reply.cut ? events.slice(0, -2) : events) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    if (reply.cut) return void response.write("\n", () => response.destroy());
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return model;
}

function stringsIn(value) {
  if (typeof value === "string") return value;
  return typeof value === "object" && value !== null ? Object.values(value).map(stringsIn).join("\n") : "";
}
