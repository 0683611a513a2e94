import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";

// Which hosts a sandbox may reach. One that is named may have any address, as a company's registry does. One that only
// a wildcard matches must have a public address, or a name that anyone can register would lead to the person's network.

export interface Host {
  name: string;
  /** Undefined stands for any. */
  port: number | undefined;
}

const LOOPBACK = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];
/** Below it, only root may listen. */
const FIRST_FREE_PORT = 1024;
const NOT_PUBLIC = [
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"],
  ...["192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "::/96", "64:ff9b:1::/48", "fc00::/7", "fe80::/9", "ff00::/8"],
];
/** Hosts and browsers call these by themselves, and work without them. */
const CALLS_HOME =
  /(^|\.)(google\.com|gvt[12]\.com|gstatic\.com|(update|safebrowsing|content-autofill|optimizationguide-pa|play|android\.clients)\.googleapis\.com|chatgpt\.com|statsig\.anthropic\.com|sentry\.io|datadoghq\.com|telemetry\.\w+\.\w+)$/;

/** Reads `name`, `name:port` or a URL. Undefined if it is none of them. */
export function hostOf(entry: string): Host | undefined {
  const text = entry.trim();
  const isUrl = text.includes("://");
  // A scheme with no port of its own keeps `:80`.
  const spelled = isUrl ? text : `any://${isIP(text) === 6 ? `[${text}]` : text}`;
  if (!URL.canParse(spelled)) return undefined;
  const { hostname, port, protocol } = new URL(spelled);
  const name = hostname.toLowerCase().replace(/^\[|\]$|\.$/g, "");
  const usual = { "http:": 80, "https:": 443 }[protocol];
  return { name: LOOPBACK.includes(name) ? "localhost" : name, port: port === "" ? usual : Number(port) };
}

/** As `sandbox.network` would name it. */
export function entryOf({ name, port }: Host): string {
  const isUsual = (port === 80 || port === 443) && name !== "localhost";
  return `${isIP(name) === 6 ? `[${name}]` : name}${isUsual ? "" : `:${port}`}`;
}

export function allowance(allowed: Host[], { name, port }: Host): "named" | "if-public" | undefined {
  const atPort = allowed.filter((one) => one.port === undefined || one.port === port);
  if (atPort.some((one) => one.name === name)) return "named";
  return atPort.some((one) => one.name.startsWith("*") && name.endsWith(one.name.slice(1))) ? "if-public" : undefined;
}

export function isPublic(address: string): boolean {
  const family = (one: string): "ipv4" | "ipv6" => (isIP(one) === 6 ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [start = "", bits] of NOT_PUBLIC.map((range) => range.split("/")))
    list.addSubnet(start, Number(bits), family(start));
  for (const own of Object.values(networkInterfaces()).flat())
    if (own) list.addAddress(own.address, family(own.address));
  return !list.check(address, family(address));
}

export function isWorthTelling({ name }: Host): boolean {
  return !CALLS_HOME.test(name);
}

/** A port that is there inside too, for clients that know of no proxy, as a database's don't. */
export interface Forward {
  name: string;
  port: number;
  address: string;
}

export function forwardsOf(allowed: Host[]): Forward[] {
  const names = [...new Set(allowed.map(({ name }) => name))];
  const forwards = allowed.flatMap(({ name, port = 0 }) => {
    if (port < FIRST_FREE_PORT || name.startsWith("*") || isIP(name)) return [];
    const index = names.indexOf(name) + 2;
    return [{ name, port, address: name === "localhost" ? "127.0.0.1" : `127.1.${index >> 8}.${index & 255}` }];
  });
  return [...new Map(forwards.map((one) => [entryOf(one), one])).values()];
}
