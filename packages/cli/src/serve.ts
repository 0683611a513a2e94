import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { plainJson } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { followHistory } from "@mission-ledger/engine/read-history";
import { renderReport } from "@mission-ledger/engine/read-report";
import { errorCode } from "@mission-ledger/system/files";
import { LIVE_SCRIPT } from "@mission-ledger/views/report/live-script";
import { type Call, UsageError } from "./call.ts";
import { readerFor } from "./open.ts";
import { print } from "./output.ts";
import type { Answer } from "./spec.ts";

const LOOPBACK = "127.0.0.1";
const SCRIPT_PATH = "/live.js";
/** A page is reused for a few times as long as it took to make, so that watching takes little from the run. */
const REUSE_FACTOR = 4;
const HEADERS = {
  "Cache-Control": "no-store",
  "Content-Security-Policy": "frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
};

/** Serves the report, live and read-only, until the process is ended. */
export async function serve(call: Call): Promise<Answer> {
  const wanted = call.count("port") ?? 0;
  if (wanted > 65_535) throw new UsageError(`--port takes a number up to 65535, not ${wanted}.`);
  const { source } = await readerFor(call);
  const follower = followHistory(source);
  const newest = shared(async () => {
    const { value: history } = await follower.poll();
    return (await renderReport(source, { history, script: SCRIPT_PATH, output: !call.flag("no-output") })).content;
  });
  await newest();

  const server = createServer((request, response) => void respond(request, response, newest));
  await once(server.listen(wanted, LOOPBACK), "listening").catch((error: unknown) => {
    if (errorCode(error) !== "EADDRINUSE") throw error;
    throw new RefusalError(problem("port-in-use", `Port ${wanted} is in use.`, "mission watch --web"));
  });
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
  print(call.json ? plainJson({ url }) : `Serving the report at ${url}\nCtrl-C ends it.`);
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  server.close().closeAllConnections();
  return {};
}

/** However many readers ask, one page is made at a time. */
function shared(make: () => Promise<string>): () => Promise<string> {
  let current: Promise<string> | undefined;
  return (): Promise<string> => {
    if (current) return current;
    const began = performance.now();
    current = make();
    void current
      .catch(() => undefined)
      .then(() => sleep(REUSE_FACTOR * (performance.now() - began), undefined, { ref: false }))
      .then(() => {
        current = undefined;
      });
    return current;
  };
}

async function respond(
  request: IncomingMessage,
  response: ServerResponse,
  newest: () => Promise<string>,
): Promise<void> {
  const send = (status: number, body: string, type = "text/plain", headers: object = {}): void =>
    void response.writeHead(status, { ...HEADERS, "Content-Type": `${type}; charset=utf-8`, ...headers }).end(body);
  // A site whose name is pointed at this address would otherwise be able to read the page.
  const port = request.socket.localPort === 80 ? "" : `:${request.socket.localPort}`;
  if (![LOOPBACK + port, `localhost${port}`].includes(request.headers.host?.toLowerCase() ?? ""))
    return send(403, `This report is served only as http://${LOOPBACK}${port}/\n`);
  if (request.method !== "GET" && request.method !== "HEAD")
    return send(405, "This report is read-only.\n", "text/plain", { Allow: "GET, HEAD" });
  const [path] = (request.url ?? "").split("?");
  if (path === SCRIPT_PATH) return send(200, LIVE_SCRIPT, "text/javascript");
  if (path !== "/") return send(404, "The report is at /\n");
  try {
    const content = await newest();
    const ETag = `"${hash("sha256", content).slice(0, 32)}"`;
    if (request.headers["if-none-match"] === ETag) send(304, "", "text/html", { ETag });
    else send(200, content, "text/html", { ETag });
  } catch (error) {
    // A ledger is unreadable for a moment in the middle of a rebase, and the next request may find it whole.
    send(503, `${error instanceof Error ? error.message : error}\n`);
  }
}
