import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { request as secureRequest } from "node:https";
import { connect, type LookupFunction, type Server, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { networkAdvice } from "../sandbox.ts";
import { allowance, entryOf, type Host, hostOf, isPublic, isWorthTelling } from "./hosts.ts";

// A sandbox's only way out. It runs in the runner, on sockets that listen inside. A connection goes to the very
// addresses that were checked, so a name can't resolve one way for the check and another way for the connection.

/** More would only be noise in a finding. */
const MOST_TOLD = 20;

/** How to reach a host that is allowed: through the person's own proxy, or else at these addresses. */
type Route = { upstream: URL } | { addresses: LookupAddress[] };

export class SandboxProxy {
  readonly #allowed: Host[];
  readonly #onRefused: ((host: string) => void) | undefined;
  readonly #told = new Set<string>();
  readonly #open = new Set<{ destroy(): unknown }>();
  readonly #http = createServer({ requestTimeout: 0 });
  #isClosed = false;

  constructor(allowed: Host[], onRefused?: (host: string) => void) {
    this.#allowed = allowed;
    this.#onRefused = onRefused;
    this.#http.on("request", (asked, answer) => this.#relay(asked, answer).catch(() => answer.destroy()));
    this.#http.on("connect", (asked, client, head) =>
      this.#tunnel(asked, client, head).catch(() => client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n")),
    );
  }

  /** Takes the connections of a server: as a proxy does, or straight to one host. */
  serve(server: Server, to?: Host): void {
    // A client may end its half, and still wait for the answer.
    Object.assign(server, { allowHalfOpen: true });
    this.#keep({ destroy: () => server.close() });
    server.on("error", () => undefined);
    server.on("connection", (client) => {
      this.#keepSocket(client);
      if (to) splice(client, this.#keepSocket(connect({ host: to.name, port: to.port ?? 0, ...EITHER_FAMILY })));
      else this.#http.emit("connection", client);
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const one of this.#open) one.destroy();
  }

  async #tunnel({ url = "" }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const host = hostOf(url);
    const route = host?.port ? await this.#route(host, "https") : undefined;
    if (!host || !route) return void client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${refusal(host)}`);
    const server = this.#keepSocket(await ("upstream" in route ? through(route.upstream, host) : direct(host, route)));
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    server.write(head);
    splice(client, server);
  }

  async #relay(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    const { url = "", method } = asked;
    const host = url.startsWith("http://") ? hostOf(url) : undefined;
    const route = host && (await this.#route(host, "http"));
    if (!host || !route) return void answer.writeHead(403).end(refusal(host));
    const target = new URL(url);
    const own = Object.entries(asked.headers).filter(([name]) => !name.startsWith("proxy-"));
    const headers = { ...Object.fromEntries(own), host: target.host };
    const sent =
      "upstream" in route
        ? askUpstream(route.upstream, method, target.href, headers)
        : request(target, { method, headers, agent: false, lookup: fixed(route.addresses), ...EITHER_FAMILY });
    sent.on("error", () => answer.destroy());
    answer.on("close", () => sent.destroy());
    asked.pipe(sent);
    const [got] = (await once(sent, "response")) as [IncomingMessage];
    answer.writeHead(got.statusCode ?? 502, got.rawHeaders).flushHeaders();
    pipeline(got, answer, () => undefined);
  }

  /** Undefined if it is refused. A name that isn't allowed is never looked up, since that alone would carry data out. */
  async #route(host: Host, scheme: "http" | "https"): Promise<Route | undefined> {
    const allowed = allowance(this.#allowed, host);
    const upstream = upstreamFor(host, scheme);
    if (allowed === "named" && upstream) return { upstream };
    if (allowed) {
      // Behind a proxy, public names often resolve only there.
      const addresses = await lookup(host.name, { all: true }).catch((error) =>
        upstream ? [] : Promise.reject(error),
      );
      if (allowed === "named" || addresses.every(({ address }) => isPublic(address)))
        return upstream ? { upstream } : { addresses };
    }
    const entry = entryOf(host);
    if (isWorthTelling(host) && !this.#told.has(entry) && this.#told.size < MOST_TOLD) {
      this.#told.add(entry);
      this.#onRefused?.(entry);
    }
    return undefined;
  }

  #keep(one: { destroy(): unknown }): void {
    if (this.#isClosed) one.destroy();
    else this.#open.add(one);
  }

  #keepSocket(socket: Socket): Socket {
    this.#keep(socket);
    return socket.on("error", () => undefined).on("close", () => this.#open.delete(socket));
  }
}

const EITHER_FAMILY = { autoSelectFamily: true, allowHalfOpen: true, noDelay: true };

function refusal(host: Host | undefined): string {
  if (!host) return "The sandbox's proxy needs a host and a port.\n";
  return `The sandbox does not allow ${entryOf(host)}. A person can ${networkAdvice([entryOf(host)])} to the mission.\n`;
}

function splice(one: Duplex, other: Duplex): void {
  pipeline(one, other, (error) => error && one.destroy());
  pipeline(other, one, (error) => error && other.destroy());
}

function fixed(addresses: LookupAddress[]): LookupFunction {
  return (_name, _options, give) => give(null, addresses);
}

async function direct({ name, port = 0 }: Host, { addresses }: { addresses: LookupAddress[] }): Promise<Socket> {
  const socket = connect({ host: name, port, lookup: fixed(addresses), ...EITHER_FAMILY });
  await once(socket, "connect");
  return socket;
}

async function through(upstream: URL, { name, port }: Host): Promise<Socket> {
  const target = `${name.includes(":") ? `[${name}]` : name}:${port}`;
  const asked = askUpstream(upstream, "CONNECT", target, { host: target }).end();
  const [{ statusCode }, socket, head] = (await once(asked, "connect")) as [IncomingMessage, Socket, Buffer];
  socket.unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`The proxy answered ${statusCode}`);
}

function askUpstream(
  { protocol, hostname, port, username, password }: URL,
  method: string | undefined,
  path: string,
  own: IncomingMessage["headers"],
): ReturnType<typeof request> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const headers = { ...own, ...(username && { "proxy-authorization": `Basic ${login}` }) };
  const options = { hostname, port, method, path, headers, agent: false };
  return protocol === "https:" ? secureRequest({ ...options, servername: hostname }) : request(options);
}

/** The person's own proxy, unless they reach this host without it. */
function upstreamFor({ name, port }: Host, scheme: "http" | "https"): URL | undefined {
  const setting = (key: string): string => process.env[key] || process.env[key.toUpperCase()] || "";
  const proxy = setting(`${scheme}_proxy`) || setting("all_proxy");
  const url = proxy.includes("://") ? proxy : `http://${proxy}`;
  const isExcepted = (entry: string): boolean =>
    entry === "*" || [name, `${name}:${port}`].some((one) => `.${one}`.endsWith(`.${entry.replace(/^\*?\./, "")}`));
  if (!/^https?:/.test(url) || !URL.canParse(url) || name === "localhost") return undefined;
  return setting("no_proxy")
    .toLowerCase()
    .split(/[\s,]+/)
    .some(isExcepted)
    ? undefined
    : new URL(url);
}
