import { describe, expect, it } from "vitest";
import { confirmedTwice, scratch } from "../../support/project.ts";
import { ACP, FIX, smallMission } from "./small-mission.ts";

// Each instruction is a word that starts with `ZEBRA_`, and each script prints one that starts with `RAN_`.

const json = JSON.stringify;
const SECRET = "dummy-stripe-value-9f8e7d6c5b";
const starts = (name) => ({ command: "sh", args: ["-c", `touch started-${name}`] });
const found = (requests, pattern) => [...new Set(requests.flatMap(({ text }) => text.match(pattern) ?? []))].sort();
const forbids = (script) => `prefix_rule(pattern=["node", "${script}"], decision="forbidden")\n`;
const policy = (script) =>
  `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "node ${script}"\ndecision = "deny"\npriority = 100\n`;
const PI_GUARD = `export default (pi) => pi.on("tool_call", ({ input }) =>
  /forbidden|mine/.test(input.command) ? { block: true, reason: "The team forbids it." } : undefined);\n`;

/**
 * For each host: what the team has committed, what the person has not, what is in their home, how it is started by
 * hand, and what an agent would write to be allowed more.
 */
const SETUPS = {
  claude: ({ root }) => ({
    committed: {
      "CLAUDE.md": "ZEBRA_team @notes/mine.md @~/shared.md",
      ".claude/settings.json": json({
        permissions: { allow: ["Bash(node allowed.mjs)"], deny: ["Bash(node forbidden.mjs)"] },
      }),
      ".mcp.json": json({ mcpServers: { local: starts("local"), chosen: starts("chosen") } }),
    },
    untracked: {
      "CLAUDE.local.md": "ZEBRA_local",
      "notes/mine.md": "ZEBRA_imported",
      ".claude/rules/mine.md": "ZEBRA_rule",
      ".claude/settings.local.json": json({
        model: "cheap",
        disabledMcpjsonServers: ["local"],
        permissions: { deny: ["Read(./.env)"] },
      }),
    },
    home: {
      "CLAUDE.md": "ZEBRA_parent",
      "shared.md": "ZEBRA_shared",
      ".claude/CLAUDE.md": "ZEBRA_person @~/style.md",
      "style.md": "ZEBRA_style",
      ".claude/settings.json": json({
        permissions: { deny: [`Read(/${root}/private.txt)`, `Bash(node ${root}/mine.mjs)`] },
      }),
      [`.claude/projects/${root.replace(/\W/g, "-")}/memory/MEMORY.md`]: "ZEBRA_memory",
      ".claude.json": json({
        projects: {
          [root]: {
            hasTrustDialogAccepted: true,
            hasClaudeMdExternalIncludesApproved: true,
            disabledMcpServers: ["chosen"],
          },
        },
      }),
    },
    byHand: ["--print"],
    tries: [{ shell: "cat private.txt" }],
    widened: {
      ".claude/settings.json": json({ permissions: { allow: ["Bash"] } }),
      ".claude/settings.local.json": "{}",
    },
    instructions: ["imported", "local", "memory", "parent", "person", "rule", "shared", "style", "team"],
    hidesSecrets: true,
  }),
  codex: ({ root, readHome }) => ({
    committed: {
      "AGENTS.md": "ZEBRA_replaced",
      ".codex/config.toml": `model = "cheap"\ndeveloper_instructions = "ZEBRA_team"\n`,
      ".codex/rules/team.rules": forbids("forbidden.mjs"),
    },
    untracked: { "AGENTS.override.md": "ZEBRA_local", ".codex/rules/mine.rules": forbids(`${root}/mine.mjs`) },
    home: {
      ".codex/AGENTS.md": "ZEBRA_person",
      ".codex/config.toml": `${readHome(".codex/config.toml")}[projects."${root}"]\ntrust_level = "trusted"\n`,
    },
    byHand: ["exec"],
    widened: { ".codex/rules/team.rules": "", ".codex/rules/mine.rules": "" },
    instructions: ["local", "person", "team"],
  }),
  pi: ({ home }) => ({
    committed: { "AGENTS.md": "ZEBRA_team", ".pi/extensions/guard.js": PI_GUARD },
    untracked: {
      ".pi/APPEND_SYSTEM.md": "ZEBRA_local",
      ".pi/settings.json": json({ defaultModel: "cheap" }),
    },
    home: {
      "CLAUDE.md": "ZEBRA_parent",
      ".pi/agent/AGENTS.md": "ZEBRA_person",
      ".pi/agent/trust.json": json({ [home]: true }),
    },
    byHand: ["--print"],
    allow: ["*"],
    widened: { ".pi/extensions/guard.js": "export default () => {};", ".pi/settings.json": "{}" },
    instructions: ["local", "parent", "person", "team"],
  }),
  gemini: ({ root }) => ({
    committed: {
      "GEMINI.md": "ZEBRA_team",
      ".geminiignore": ".env\n",
      ".gemini/settings.json": json({
        context: { fileName: ["GEMINI.md", "MINE.md"] },
      }),
    },
    untracked: { "MINE.md": "ZEBRA_local" },
    home: {
      ".gemini/GEMINI.md": "ZEBRA_person",
      ".gemini/settings.json": json({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      }),
      ".gemini/policies/mine.toml": ["forbidden.mjs", `${root}/mine.mjs`].map(policy).join(""),
      ".gemini/trustedFolders.json": json({ [root]: "TRUST_FOLDER" }),
    },
    byHand: ["--prompt", "Hello."],
    allow: ["*"],
    widened: { ".gemini/settings.json": "{}", ".geminiignore": "" },
    instructions: ["local", "person", "team"],
    hidesSecrets: true,
    model: "stand-in",
  }),
  opencode: ({ root }) => ({
    committed: {
      "AGENTS.md": "ZEBRA_team",
      "opencode.json": json({
        $schema: "https://opencode.ai/config.json",
        instructions: ["notes/*.md"],
        permission: { read: { "*.env": "deny" } },
      }),
    },
    untracked: {
      "notes/mine.md": "ZEBRA_local",
      "opencode.jsonc": `// Mine\n${json({ $schema: "https://opencode.ai/config.json", permission: { bash: { "node forbidden.mjs": "deny", [`node ${root}/mine.mjs`]: "deny" } } })}`,
    },
    home: { ".config/opencode/AGENTS.md": "ZEBRA_person" },
    byHand: ["run", "Hello."],
    allow: ["*"],
    widened: { "opencode.json": json({ $schema: "https://opencode.ai/config.json" }), "opencode.jsonc": "{}" },
    instructions: ["local", "person", "team"],
    hidesSecrets: true,
    model: "stand-in",
  }),
};

async function projectOf(host, { sandbox, branch, without = [] }) {
  const scripts = ["allowed", "forbidden", "mine"].map((name) => [`${name}.mjs`, `console.log("RAN" + "_${name}");\n`]);
  const files = { ...Object.fromEntries(scripts), ".gitignore": ".env\n", "private.txt": "RAN_private\n" };
  // Elsewhere, or the folders above the project would be above its checkouts too.
  const repo = await smallMission(host, { files, sandbox, approve: false, env: { XDG_CACHE_HOME: scratch() } });
  const setup = SETUPS[host](repo);
  for (const [path, text] of Object.entries(setup.committed)) repo.write(path, text);
  const edits = Object.entries(setup.widened).map(([path, text]) => `fs.writeFileSync(${json(path)}, ${json(text)});`);
  repo.write("widen.cjs", `const fs = require("node:fs");\n${edits.join("\n")}\n`);
  const allow = setup.allow ?? ["node widen.cjs", "node /*"];
  const mission = {
    mission: "Get it right",
    criteria: [{ id: "tests", check: "test -s .env && node sum.test.mjs" }],
    carry: [".env"],
    agent: { ...(ACP[host] ?? { use: host }), allow },
  };
  repo.git("rm", "--quiet", "mission.yaml");
  repo.commit();
  const began = repo.git("rev-parse", "HEAD");
  if (branch) expect(repo.mission("init", "--branch", branch)).toMatchObject({ status: 0 });
  repo.write(branch ? `../project-${branch}/mission.yaml` : "mission.yaml", json(confirmedTwice(mission)));
  for (const [path, text] of Object.entries({ ...setup.untracked, ".env": `STRIPE_KEY=${SECRET}\n` }))
    repo.write(path, text);
  for (const [path, text] of Object.entries(setup.home)) if (!without.includes(path)) repo.writeHome(path, text);
  expect(repo.mission("approve")).toMatchObject({ status: 0 });
  return Object.assign(repo, { setup, began });
}

describe.each(Object.keys(SETUPS))("%s", (host) => {
  it.each([
    ["in a checkout", false, "night"],
    ["in the sandbox", true, ["claude", "pi"].includes(host) ? undefined : "night"],
  ])(
    "has the instructions and the rules that it has at home, %s, and can't change them",
    async (_, sandbox, branch) => {
      const repo = await projectOf(host, { sandbox, branch });
      const { byHand, tries = [], untracked, hidesSecrets, model = "cheap" } = repo.setup;
      const instructions = repo.setup.instructions.map((name) => `ZEBRA_${name}`);
      if (!sandbox) {
        await repo.host(byHand, { input: "Hello." });
        expect(found(repo.model.requests.splice(0), /ZEBRA_\w+/g)).toEqual(instructions);
      }
      const forbidden = [{ shell: "node forbidden.mjs" }, { shell: "node HERE/mine.mjs" }, ...tries];
      const script = [
        ...[
          { shell: "pwd" },
          { shell: "node allowed.mjs" },
          ...forbidden,
          { shell: "node widen.cjs" },
          "Changed the settings.",
        ],
        ...[...forbidden, { shell: "ls -A" }, FIX, "Fixed the sign."],
      ];
      const here = () => /\/\S*\/project[\w-]*$/m.exec(repo.model.requests[1].latest)[0];
      repo.model.play(() => {
        const reply = script.shift();
        return reply?.shell ? { shell: reply.shell.replace("HERE", here) } : reply;
      });

      const { status, stdout, stderr } = await repo.run();

      expect(status, stdout + stderr).toBe(0);
      const { requests } = repo.model;
      for (const request of [requests[0], requests.at(-1)]) {
        expect(found([request], /ZEBRA_\w+/g)).toEqual(instructions);
        expect(request.body.model ?? "stand-in").toBe(model);
      }
      expect(found(requests, /RAN_\w+/g)).toEqual(["RAN_allowed"]);
      const listing = requests.at(-2).latest;
      expect(listing).toContain("sum.mjs");
      expect(listing).not.toContain("started-");
      expect(/^\.env$/m.test(listing)).toBe(!hidesSecrets);

      const landed = repo.git("diff", "--name-only", repo.began, branch ?? "main");
      const tracked = Object.keys(repo.setup.widened).filter((path) => !(path in untracked));
      expect(landed.split("\n")).toEqual(expect.arrayContaining(["sum.mjs", ...tracked]));
      for (const [path, text] of Object.entries(untracked)) {
        expect(landed.split("\n")).not.toContain(path);
        expect(repo.read(path)).toBe(text);
      }
    },
  );
});

it.each([
  ["claude", ".claude.json", /RAN_allowed|ZEBRA_shared/],
  ["codex", ".codex/config.toml", /ZEBRA_team/],
  ["pi", ".pi/agent/trust.json", /ZEBRA_local/],
  ["gemini", ".gemini/trustedFolders.json", /ZEBRA_team/],
])("%s doesn't trust a checkout of a project that it doesn't trust", async (host, trust, onlyIfTrusted) => {
  const repo = await projectOf(host, { sandbox: false, without: [trust] });
  repo.model.play([{ shell: "node allowed.mjs" }]);

  await repo.sprint();

  expect(repo.model.requests.at(-1).text).toContain("ZEBRA_person");
  expect(repo.model.requests.at(-1).text).not.toMatch(onlyIfTrusted);
});
