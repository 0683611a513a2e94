import { once } from "node:events";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ACP, agentOf, FIX, findingOf, HOSTS, smallMission } from "./small-mission.ts";

const json = JSON.stringify;
const DEV_SERVER = `import { createServer } from "node:http";
import greeting from "greeting";
createServer((_, response) => response.end(greeting)).listen(5173, "127.0.0.1");
`;

async function serve(answer) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** An npm registry with one package, which the person's `.npmrc` names. */
async function addRegistry(repo) {
  const manifest = { name: "greeting", version: "1.0.0" };
  repo.writeHome("out/package/package.json", json(manifest));
  repo.writeHome("out/package/index.js", 'module.exports = "Hello from the registry";\n');
  repo.sh('cd "$OUT" && tar czf greeting.tgz package');
  const address = await serve(({ url }, response) => {
    if (url.endsWith(".tgz")) return void response.end(readFileSync(join(repo.out, "greeting.tgz")));
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `http://${address}/greeting.tgz` } } };
    response.writeHead(url === "/greeting" ? 200 : 404, { "content-type": "application/json" });
    response.end(json({ name: "greeting", "dist-tags": { latest: "1.0.0" }, versions }));
  });
  repo.writeHome(".npmrc", `registry=http://${address}/\naudit=false\nupdate-notifier=false\n`);
}

it.each([...HOSTS, ...Object.keys(ACP)])(
  "%s installs a package, starts a dev server and fetches from it, with no prompt and no refusal",
  async (host) => {
    const repo = await smallMission(host, {
      sandbox: true,
      files: { "dev.mjs": DEV_SERVER, ".gitignore": "node_modules\n*.log\n" },
      env: { DEPLOY_TOKEN: "dummy-deploy-token" },
      mission: {
        protect: ["sum.test.mjs"],
        // A model's key is for the agent alone.
        criteria: [{ id: "tests", check: "node sum.test.mjs && ! env | grep -E 'stand-in|BASE_URL'" }],
        agent: agentOf(host),
      },
    });
    await addRegistry(repo);
    for (const folder of [".claude/projects/other", ".codex/sessions", ".pi/agent/sessions", ".gemini/tmp/other"])
      repo.writeHome(`${folder}/earlier.jsonl`, "{}\n");
    repo.model.play([
      { shell: "npm install greeting" },
      {
        shell: "(node dev.mjs > dev.log 2>&1 &); curl -s --retry 20 --retry-connrefused --retry-delay 1 localhost:5173",
      },
      { shell: 'rm -rf dev.log; echo "in $PWD, found:" $(find ~ -name earlier.jsonl) $(env | grep -c DEPLOY_)' },
      FIX,
      "Added a greeting.",
    ]);

    const { status, stdout, stderr } = await repo.run();

    expect(status, stdout + stderr).toBe(0);
    const [, , fetched, looked] = repo.model.requests;
    expect(fetched.latest).toContain("Hello from the registry");
    expect(looked.latest).toContain(`in ${repo.root}, found: 0`);
    expect(repo.git("show", "HEAD:package.json")).toContain('"greeting"');
    const [closed] = repo.closes();
    expect(closed).toMatchObject({ outcome: "done", landed: true, sandbox: true });
    expect(findingOf(closed, "denied")).toBeUndefined();
    if (HOSTS.includes(host)) expect(closed.usage.tokens).toBe(repo.model.billed.tokens);
  },
);

it("a shell agent that names a host gets its settings and its model, and a refused address is named", async () => {
  const reached = [];
  const address = await serve(({ url }, response) => response.end(String(reached.push(url))));
  const agent = "codex exec --dangerously-bypass-approvals-and-sandbox";
  const script = [{ shell: `curl -s --noproxy '' http://${address}/` }, FIX];
  const repo = await smallMission("codex", { sandbox: true, script, mission: { agent } });

  const closed = await repo.sprint();

  expect(closed).toMatchObject({ outcome: "done", landed: true });
  expect(reached).toEqual([]);
  expect(findingOf(closed, "denied")).toMatchObject({
    commands: [address.replace("127.0.0.1", "localhost")],
    detail: expect.stringContaining("network"),
  });
});

it("claude runs the person's guard script and key helper, keeps their other secrets out, and won't go unguarded", async () => {
  const repo = await smallMission("claude", {
    sandbox: true,
    env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined },
    script: [{ shell: "echo forbidden-$((6 * 7))" }, { shell: "cat ~/.claude/settings.json; env" }],
  });
  const guard = join(repo.home, "tools/guard.sh");
  repo.writeHome("tools/guard.sh", '#!/bin/sh\nif grep -q forbidden; then echo "The guard says no" >&2; exit 2; fi\n');
  chmodSync(guard, 0o755);
  repo.writeHome("vault/key", "dummy-key-from-the-vault\n");
  repo.writeHome(
    ".claude/settings.json",
    json({
      apiKeyHelper: "cat ~/vault/key",
      env: { ANTHROPIC_BASE_URL: repo.model.url, GITHUB_TOKEN: "dummy-github-token", EDITOR_THEME: "sepia" },
      sandbox: { enabled: true, failIfUnavailable: true },
      hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "$HOME/tools/guard.sh" }] }] },
    }),
  );

  await repo.sprint();

  const [first, guarded, looked] = repo.model.requests;
  expect(first.headers["x-api-key"]).toBe("dummy-key-from-the-vault");
  expect(guarded.latest).toContain("The guard says no");
  expect(looked.latest).toContain("EDITOR_THEME=sepia");
  expect(looked.text).not.toMatch(/forbidden-42|dummy-github-token/);

  rmSync(guard);
  const closed = await repo.sprint();
  expect(closed.outcome).toBe("aborted");
  expect(findingOf(closed, "agent-error").detail).toContain(`${guard}, which is missing`);
  expect(repo.model.requests).toHaveLength(3);
});

it("claude keeps its narrow permissions where skipping them is forbidden", async () => {
  const script = [{ shell: "node -p 6*7" }, { shell: "node sum.test.mjs" }];
  const repo = await smallMission("claude", { sandbox: true, script });
  repo.writeHome(".claude/settings.json", json({ permissions: { disableBypassPermissionsMode: "disable" } }));

  const closed = await repo.sprint();

  expect(findingOf(closed, "denied")).toMatchObject({
    commands: ["node -p 6*7"],
    detail: expect.stringContaining("allow"),
  });
  expect(repo.model.requests[2].latest).toContain("AssertionError");
});
