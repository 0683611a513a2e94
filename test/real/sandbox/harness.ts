import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { ending } from "../../support/checkouts.ts";
import { project } from "../../support/project.ts";

if (process.env.SANDBOX_TESTS_ISOLATED !== "1") throw new Error("Run these with `npm run test:sandbox`.");

/** A project with the sandbox on, unless `sandbox` is "off". Its commands leave the test's servers free to answer. */
export function sandboxed({ sandbox = "on", env, ...options } = {}) {
  const p = project({ ...options, env: { MISSION_SANDBOX: sandbox, ...env } });
  const ask = (...args) => p.start([...args, "--json"]).ended;
  return Object.assign(p, {
    ask,
    run: async () => ending(await ask("run")),
    closes: () => p.events("sprint.closed").map(({ data }) => data),
    /** Writes a file in the home folder, and gives its path. */
    atHome(name, text, mode = 0o644) {
      mkdirSync(dirname(join(p.home, name)), { recursive: true });
      writeFileSync(join(p.home, name), text, { mode });
      return join(p.home, name);
    },
    approve(mission) {
      p.writeMission({ budget: { sprints: 3 }, ...mission });
      p.commit();
      const { status, stderr } = p.mission("approve");
      if (status !== 0) throw new Error(stderr);
    },
  });
}

/** A server on every address of the tests' own network. `requests` has each one's URL and body. */
export async function server(answer = (_request, response) => response.end("hello")) {
  const requests = [];
  const http = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ url: request.url, body, headers: request.headers });
    answer(request, response);
  });
  await once(http.listen(0, "0.0.0.0"), "listening");
  onTestFinished(() => {
    http.closeAllConnections();
    http.close();
  });
  return { http, requests, port: http.address().port };
}
