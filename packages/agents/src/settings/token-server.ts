import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface TokenServer {
  url: string;
  close(): void;
}

/** Answers with `current`, which is JSON. Every user of the machine can reach the port, so the URL's path is a secret. */
export async function serveToken(current: () => Promise<string>): Promise<TokenServer> {
  const path = `/${randomUUID()}`;
  const server = createServer((request, response) => {
    if (request.url !== path) return void response.writeHead(404).end();
    current().then(
      (text) => response.writeHead(200, { "content-type": "application/json" }).end(text),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    close: () => server.close().closeAllConnections(),
  };
}
