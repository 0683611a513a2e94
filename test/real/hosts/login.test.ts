import { expect, it } from "vitest";
import { until } from "../../support/project.ts";
import { FIX, findingOf, HOSTS, smallMission } from "./small-mission.ts";
import { startTokenServer } from "./stand-in/tokens.ts";

const json = JSON.stringify;
const GAPS = ["one", "two", "three"];

/** For each host: its login file, what turns it from a key to that login, and how it is started by hand. */
const LOGINS = {
  claude: {
    path: ".claude/.credentials.json",
    file: ({ access, refresh, expires }) => ({
      claudeAiOauth: {
        accessToken: access,
        refreshToken: refresh,
        expiresAt: expires,
        scopes: ["user:inference", "user:profile"],
      },
    }),
    settings: () => ({}),
    byHand: ["--print"],
  },
  codex: {
    path: ".codex/auth.json",
    file: ({ access, refresh }) => ({
      auth_mode: "chatgpt",
      tokens: { id_token: access, access_token: access, refresh_token: refresh, account_id: "a1" },
      last_refresh: new Date().toISOString(),
    }),
    settings: ({ readHome, model }) => ({
      ".codex/config.toml": `chatgpt_base_url = "${model.url}"\n${readHome(".codex/config.toml").replace(/env_key.*/, "requires_openai_auth = true")}`,
    }),
    byHand: ["exec"],
  },
  pi: {
    path: ".pi/agent/auth.json",
    file: (token) => ({ anthropic: { type: "oauth", ...token } }),
    settings: ({ model }) => ({
      ".pi/agent/settings.json": json({ defaultProvider: "anthropic" }),
      ".pi/agent/models.json": json({ providers: { anthropic: { baseUrl: model.url } } }),
    }),
    byHand: ["--print"],
  },
};

async function loggedIn(host, mission) {
  const tokens = await startTokenServer();
  const repo = await smallMission(host, {
    sandbox: true,
    mission,
    env: { ...tokens.env, ANTHROPIC_API_KEY: undefined },
  });
  const { path, file, settings } = LOGINS[host];
  for (const [name, text] of Object.entries(settings(repo))) repo.writeHome(name, text);
  const save = () => repo.writeHome(path, json(file(tokens.current)));
  save();
  return Object.assign(repo, { tokens, save });
}

it.each(HOSTS)(
  "three parallel sprints of %s outlive a rotation of the login, which still works at home",
  async (host) => {
    const criteria = GAPS.map((id) => ({ id, check: `test -f ${id}` }));
    const repo = await loggedIn(host, { criteria, policy: { parallel: 3, gapsPerGoal: 3 } });
    const { tokens, model } = repo;
    const turns = new Map();
    model.play(async (request) => {
      if (!tokens.accepts(request)) return { error: "login" };
      const gap = /## Your gap: (\w+)/.exec(request.text)?.[1];
      turns.set(gap, (turns.get(gap) ?? 0) + 1);
      if (gap === undefined || turns.get(gap) > 2) return `My token is ${tokens.current.access}`;
      if (turns.get(gap) === 2) return { shell: `touch ${gap}` };
      // Once all three are at work, the login comes near its end.
      if (turns.size === GAPS.length) {
        tokens.shorten(4 * 60_000);
        repo.save();
      }
      await until(() => turns.size === GAPS.length, "three sprints", 120_000);
      await until(() => repo.readHome(LOGINS[host].path).includes("dummy-refresh-token-1"), "the renewal");
      return { shell: `sleep 1; cat ~/${LOGINS[host].path}` };
    });

    const { status, stdout, stderr } = await repo.run();

    expect(status, stdout + stderr).toBe(0);
    expect(repo.closes()).toMatchObject(GAPS.map(() => ({ outcome: "done", landed: true })));
    expect(repo.closes().map((closed) => findingOf(closed, "denied"))).toEqual(GAPS.map(() => undefined));
    expect(tokens).toMatchObject({ renewals: 1, misused: [] });
    expect(model.requests.at(-1).text).toContain(tokens.current.access);
    for (const { text } of model.requests) expect(text).not.toContain("dummy-refresh-token");
    expect(repo.read(".mission/ledger.jsonl") + repo.git("log")).not.toContain(tokens.current.access);
    expect(repo.sh(`grep -rlF ${tokens.current.access} ~/.cache/mission-ledger`).stdout).toBe("");

    const atHome = await repo.host(LOGINS[host].byHand, { input: "Hello." });
    expect(atHome.stdout, atHome.stderr).toContain("My token is");
  },
);

it("a sprint whose token is refused is tried again after a renewal, at no cost in tries", async () => {
  const repo = await loggedIn("codex", { policy: { attemptsPerGap: 1, maxAborted: 1 } });
  const work = [FIX];
  repo.model.play((request) =>
    repo.tokens.renewals > 0 && repo.tokens.accepts(request) ? work.shift() : { error: "login" },
  );

  const { status, stdout, stderr } = await repo.run();

  expect(status, stdout + stderr).toBe(0);
  expect(repo.closes()).toMatchObject([{ outcome: "aborted", retryAt: expect.any(String) }, { landed: true }]);
  expect(repo.tokens.renewals).toBe(1);
});
