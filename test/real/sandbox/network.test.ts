import { connect } from "node:net";
import { openSandbox } from "@mission-ledger/system/bubblewrap/open";
import { runProcess } from "@mission-ledger/system/process";
import { afterEach, expect, it, vi } from "vitest";
import { scratch } from "../../support/project.ts";
import { server } from "./harness.ts";

afterEach(() => vi.unstubAllEnvs());

/** What a script prints in a sandbox, and the hosts that it was refused. */
async function inside(opening, command, stopAt = "never") {
  const stop = new AbortController();
  const [sandbox, refused, said] = [await openSandbox({ folder: scratch(), ...opening }), [], []];
  await runProcess({
    command,
    cwd: "/",
    sandbox,
    limit: { ms: 120_000, clock: "awake" },
    signal: stop.signal,
    onRefused: (host) => refused.push(host),
    onOutput: (chunk) => said.push(chunk) && String(chunk).includes(stopAt) && stop.abort(),
  });
  return { said: said.join(""), refused };
}

/** Asks for each through the proxy, plainly and by a tunnel. Prints those that answer. */
const fetching = (hosts, port) =>
  `for host in ${hosts.join(" ")}; do for how in "" -p; do
     [ "$(curl -s $how --noproxy '' "http://$host:${port}/")" = hello ] && printf '%s ' $host; done; done`;

it("`*` is the public internet, and no name or spelling of a private address", async () => {
  const { port, requests } = await server();
  const hosts = ["loopback.test", "intranet.test", "localhost", "10.9.8.7", "2130706433", "'[::ffff:10.9.8.7]'"];
  const { said, refused } = await inside({ network: ["*"] }, fetching(["public.test", ...hosts], port));
  expect([said, requests.length]).toEqual(["public.test public.test ", 2]);
  expect(refused.slice(0, 4)).toEqual(hosts.slice(0, 4).map((host) => `${host}:${port}`));
});

it("a host that is named may be private, and opens no other host or port", async () => {
  const [named, other] = [await server(), await server()];
  const network = [`Intranet.test:${named.port}`, "public.test"];
  const script = `${fetching(["intranet.test", "public.test", "other.test"], named.port)}; ${fetching(["intranet.test"], other.port)}
    curl -s --noproxy '*' http://intranet.test:${named.port}/`;
  expect(await inside({ network }, script)).toEqual({
    said: "intranet.test intranet.test public.test public.test hello",
    refused: [`other.test:${named.port}`, `intranet.test:${other.port}`],
  });
});

it("goes through the person's own proxy, whose password stays outside", async () => {
  const target = await server();
  const upstream = await server((_, response) => response.end("hello"));
  const tunnels = [];
  upstream.http.on("connect", ({ url, headers }, client) => {
    tunnels.push([url, headers["proxy-authorization"]]);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(target.port, "127.0.0.1")).pipe(client);
  });
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, `http://ada:dummy@127.0.0.1:${upstream.port}`);
  vi.stubEnv("NO_PROXY", "intranet.test");
  const script = `${fetching(["only-there.test", "intranet.test", "loopback.test"], target.port)}; env | grep dummy`;
  const { said } = await inside({ network: ["*", "intranet.test"] }, script);
  expect(said).toBe("only-there.test only-there.test intranet.test intranet.test ");
  expect(tunnels).toEqual([[`only-there.test:${target.port}`, `Basic ${btoa("ada:dummy")}`]]);
  expect(upstream.requests.map(({ url }) => url)).toEqual([`http://only-there.test:${target.port}/`]);
});

it("gives a program time to clean up, and no variable with a login", async () => {
  vi.stubEnv("PIP_INDEX_URL", "https://ada:dummy@intranet.test/simple");
  vi.stubEnv("npm_config__authToken", "dummy");
  // The shell prints it, so that the signal finds no program in the foreground to be named as ended.
  const script = 'trap "echo cleaned; exit" TERM; sleep 100 & echo "$(env | grep -e dummy -e PIP_INDEX)"; wait';
  expect((await inside({}, script, "PIP_INDEX")).said).toBe("PIP_INDEX_URL=https://intranet.test/simple\ncleaned\n");
});
