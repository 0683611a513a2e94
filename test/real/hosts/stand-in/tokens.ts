import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratch } from "../../../support/project.ts";
import { PATH as GEMINI } from "./google.ts";

const HOUR_MS = 3_600_000;
/** Most hosts can't be given other addresses, so they reach the server as a proxy that answers for these names. */
const NAMES = [
  "platform.claude.com",
  "auth.openai.com",
  "chatgpt.com",
  "oauth2.googleapis.com",
  "cloudcode-pa.googleapis.com",
];

const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** What OpenCode and Gemini CLI ask of a subscription's servers. */
async function subscription({ url, headers: { authorization = "" } }, body, response, model) {
  const ask = async (path, question, reword = (text) => text) => {
    const answer = await fetch(model + path, { method: "POST", headers: { authorization }, body: question });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") });
    response.end(reword(await answer.text()));
  };
  if (url.endsWith("/codex/responses")) return ask("/v1/responses", body);
  if (url.includes(":streamGenerateContent"))
    return ask(GEMINI, JSON.stringify(JSON.parse(body).request), (text) =>
      text.replace(/^data: (.*)/gm, 'data: {"response":$1}'),
    );
  response.writeHead(/tokeninfo|v1internal/.test(url) ? 200 : 404, { "content-type": "application/json" });
  response.end(
    JSON.stringify({
      currentTier: { id: "standard-tier" },
      cloudaicompanionProject: "p1",
      scope: "",
      expires_in: 3600,
    }),
  );
}

/**
 * A token server as strict as any: a refresh token works once, using it again ends the login, and a renewal revokes the
 * access token before it. `env` points the hosts at it.
 */
export async function startTokenServer() {
  const issue = (number, ms) => {
    const expires = Date.now() + ms;
    const claims = {
      exp: Math.floor(expires / 1000),
      number,
      "https://api.openai.com/auth": { chatgpt_account_id: "a1", chatgpt_user_id: "u1", chatgpt_plan_type: "plus" },
    };
    return {
      access: `${base64({ alg: "none" })}.${base64(claims)}.dummy`,
      refresh: `dummy-refresh-token-${number}`,
      expires,
    };
  };
  const tokens = {
    current: issue(0, 8 * HOUR_MS),
    renewals: 0,
    /** The URL of the stand-in that answers for a subscription's own addresses. */
    model: "",
    /** Refresh tokens that were sent and were not the current one. */
    misused: [],
    /** Replaces the first token with one that has this long to live. */
    shorten: (ms) => (tokens.current = issue(0, ms)),
    accepts: ({ headers }) =>
      tokens.misused.length === 0 &&
      (headers.authorization ?? headers["x-api-key"])?.replace("Bearer ", "") === tokens.current.access,
  };
  const answer = async (request, response) => {
    const body = await readText(request);
    if (!request.url.endsWith("/token")) return subscription(request, body, response, tokens.model);
    const sent = body.startsWith("{") ? JSON.parse(body).refresh_token : new URLSearchParams(body).get("refresh_token");
    response.setHeader("content-type", "application/json");
    if (sent !== tokens.current.refresh) {
      tokens.misused.push(sent);
      return void response.writeHead(400).end(JSON.stringify({ error: "invalid_grant" }));
    }
    tokens.current = issue(++tokens.renewals, 8 * HOUR_MS);
    const { access, refresh } = tokens.current;
    const scope = "user:inference user:profile";
    response.end(
      JSON.stringify({ access_token: access, id_token: access, refresh_token: refresh, expires_in: 28_800, scope }),
    );
  };

  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratch(), name));
  const options = ["-x509", "-nodes", "-days", "1", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"];
  const subject = ["-subj", "/CN=stand-in", "-addext", `subjectAltName=${NAMES.map((name) => `DNS:${name}`)}`];
  execFileSync("openssl", ["req", ...options, ...subject, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const secure = createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, answer);
  const server = createServer(answer).on("connect", ({ url }, socket) => {
    socket.on("error", () => undefined);
    if (!NAMES.includes(url.replace(":443", ""))) return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    HTTPS_PROXY: url,
    NO_PROXY: "127.0.0.1",
    NODE_EXTRA_CA_CERTS: cert,
    CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/oauth/token`,
  };
  return Object.assign(tokens, { env });
}
