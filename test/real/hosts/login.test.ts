import { expect, it, vi } from "vitest";
import { ACP, agentOf, findingOf, HOSTS, smallMission } from "./small-mission.ts";
import { startTokenServer } from "./stand-in/tokens.ts";

const json = JSON.stringify;
const GAPS = ["one", "two", "three"];
const IN_BACKGROUND = `setsid sh -c 'echo $$ > /tmp/pid; exec sleep 600' >/dev/null 2>&1 & until [ -s /tmp/pid ]; do sleep 0.05; done`;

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
    byHand: ["--skip-trust"],
    lentHas: "token_url",
  },
  opencode: {
    path: ".local/share/opencode/auth.json",
    file: (token) => ({ openai: { type: "oauth", accountId: "a1", ...token } }),
    settings: () => ({}),
    env: { OPENCODE_CONFIG_CONTENT: json({ model: "openai/gpt-5.5" }) },
    byHand: ["run"],
    // It renews only a token that has expired.
    dueMs: -1000,
    lentHas: '"refresh":""',
  },
};

async function loggedIn(host) {
  const tokens = await startTokenServer();
  const criteria = GAPS.map((id) => ({ id, check: `test -f ${id}` }));
  const repo = await smallMission(host, {
    sandbox: true,
    mission: { agent: agentOf(host), criteria, policy: { parallel: 3, gapsPerGoal: 3, maxAborted: 1, confirmRuns: 1 } },
    env: { ...tokens.env, ANTHROPIC_API_KEY: undefined, ...LOGINS[host].env },
  });
  const { path, file, settings, dueMs = 4 * 60_000 } = LOGINS[host];
  for (const [name, text] of Object.entries(settings(repo))) repo.writeHome(name, text);
  tokens.model = repo.model.url;
  const save = () => repo.writeHome(path, json(file(tokens.current)));
  save();
  const makeDue = () => {
    tokens.shorten(dueMs);
    save();
  };
  const atWork = new Set();
  return Object.assign(repo, {
    tokens,
    makeDue,
    /** Once all three sprints have come here, the login is due to be renewed. */
    async allAtWork(gap) {
      if (atWork.add(gap).size === GAPS.length) makeDue();
      await vi.waitUntil(() => atWork.size === GAPS.length, 120_000);
    },
    renewed: () =>
      vi.waitUntil(() => tokens.renewals > 0 && repo.readHome(path).includes(tokens.current.access), 120_000),
  });
}

const refusalOf = (host) => ({ error: host === "gemini" ? "token" : "login" });
const gapOf = (request) => /## Your gap: (\w+)/.exec(request.text)?.[1];

/** `steps` are what the model does at each turn of a sprint, given its gap. */
async function expectToOutliveRotation(host, repo, steps) {
  const { tokens, model } = repo;
  const left = Object.fromEntries(GAPS.map((gap) => [gap, [...steps]]));
  model.play((request) => {
    if (!tokens.accepts(request)) return refusalOf(host);
    return left[gapOf(request)]?.shift()?.(gapOf(request)) ?? `My token is ${tokens.current.access}`;
  });

  const { status, stdout, stderr } = await repo.run();

  expect(status, stdout + stderr).toBe(0);
  expect(repo.closes()).toMatchObject(GAPS.map(() => ({ outcome: "done", landed: true })));
  expect(repo.closes().map((closed) => findingOf(closed, "denied"))).toEqual(GAPS.map(() => undefined));
  expect(tokens).toMatchObject({ renewals: 1, misused: [] });
  for (const { text } of model.requests) expect(text).not.toContain("dummy-refresh-token");
  expect(repo.read(".mission/ledger.jsonl") + repo.git("log")).not.toContain(tokens.current.access);
  expect(repo.sh(`grep -rlF ${tokens.current.access} ~/.cache/mission-ledger`).stdout).toBe("");

  const atHome = await repo.host(LOGINS[host].byHand, { input: "Hello." });
  expect(atHome.status, atHome.stderr).toBe(0);
  expect(model.requests.at(-1)).toMatchObject({
    text: expect.stringContaining("Hello."),
    reply: { text: `My token is ${tokens.current.access}` },
  });
}

it.each(HOSTS)(
  "three parallel sprints of %s outlive a rotation of the login, which still works at home",
  async (host) => {
    const repo = await loggedIn(host);

    await expectToOutliveRotation(host, repo, [
      async (gap) => {
        await repo.allAtWork(gap);
        await repo.renewed();
        return { shell: `sleep 1; cat ~/${LOGINS[host].path}` };
      },
      (gap) => ({ shell: `touch ${gap}` }),
    ]);

    expect(repo.model.requests.findLast(gapOf).text).toContain(repo.tokens.current.access);
  },
);

it.each(Object.keys(ACP))(
  "three parallel sprints of %s outlive a rotation of the login, whether they ask before, during or after it",
  async (host) => {
    const repo = await loggedIn(host);
    const { path, lentHas } = LOGINS[host];

    await expectToOutliveRotation(host, repo, [
      // A process that the agent started, and what a tool told it, must both last.
      () => ({ shell: `${IN_BACKGROUND}; echo "6 x 7 = $((6 * 7))"` }),
      async (gap) => {
        await repo.allAtWork(gap);
        if (gap !== "two") await repo.renewed();
        // The first was on its way when the renewal revoked its token.
        return gap === "one" ? refusalOf(host) : { shell: "sleep 0.3" };
      },
      (gap) => ({ shell: `cat ~/${path}; kill $(cat /tmp/pid) && touch ${gap}` }),
    ]);

    for (const gap of GAPS) {
      const last = repo.model.requests.findLast((request) => gapOf(request) === gap);
      expect(repo.tokens.accepts(last)).toBe(true);
      expect(last.text).toContain("6 x 7 = 42");
      expect(last.latest).toContain(lentHas);
    }
  },
);

it("a sprint of pi whose request is overtaken by a renewal is to be tried again", async () => {
  const repo = await loggedIn("pi");
  repo.model.play(async () => {
    repo.makeDue();
    await repo.renewed();
    return { error: "login" };
  });

  expect(await repo.sprint()).toMatchObject({ outcome: "aborted", retryAt: expect.any(String) });
  expect(repo.tokens).toMatchObject({ renewals: 1, misused: [] });
});
