import { expect, it } from "vitest";
import { until } from "../../support/project.ts";
import { agentOf, FIX, findingOf, HOSTS, smallMission } from "./small-mission.ts";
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
  gemini: {
    path: ".gemini/oauth_creds.json",
    file: ({ access, refresh, expires }) => ({ access_token: access, refresh_token: refresh, expiry_date: expires }),
    settings: () => ({ ".gemini/settings.json": json({ security: { auth: { selectedType: "oauth-personal" } } }) }),
    env: { GEMINI_API_KEY: undefined, GOOGLE_GEMINI_BASE_URL: undefined },
  },
  opencode: {
    path: ".local/share/opencode/auth.json",
    file: (token) => ({ openai: { type: "oauth", accountId: "a1", ...token } }),
    settings: () => ({}),
    env: { OPENCODE_CONFIG_CONTENT: json({ model: "openai/gpt-5.5" }) },
  },
};

async function loggedIn(host, mission) {
  const tokens = await startTokenServer();
  const repo = await smallMission(host, {
    sandbox: true,
    mission,
    env: { ...tokens.env, ANTHROPIC_API_KEY: undefined, ...LOGINS[host].env },
  });
  const { path, file, settings } = LOGINS[host];
  for (const [name, text] of Object.entries(settings(repo))) repo.writeHome(name, text);
  tokens.model = repo.model.url;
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

// Gemini CLI keeps its token in memory, and OpenCode renews only one that has expired.
it.each(["gemini", "opencode"])(
  "a sprint of %s that misses a renewal is tried again, at no cost in tries",
  async (host) => {
    const repo = await loggedIn(host, { agent: agentOf(host), policy: { attemptsPerGap: 1, maxAborted: 1 } });
    const { tokens, model } = repo;
    const work = [{ shell: `echo '${FIX.write.content}' > sum.mjs` }];
    model.play((request) => {
      if (model.requests.length === 1) {
        tokens.shorten(-1000);
        repo.save();
      }
      if (!tokens.accepts(request)) return { error: "login" };
      return request.text.includes("## Your gap") ? work.shift() : "OK";
    });

    const { status, stdout, stderr } = await repo.run();

    expect(status, stdout + stderr).toBe(0);
    expect(repo.closes()).toMatchObject([{ outcome: "aborted", retryAt: expect.any(String) }, { landed: true }]);
    expect(repo.closes().map((closed) => findingOf(closed, "denied"))).toEqual([undefined, undefined]);
    expect(tokens).toMatchObject({ renewals: 1, misused: [] });
    expect(repo.readHome(LOGINS[host].path)).toContain(tokens.current.access);
  },
);
