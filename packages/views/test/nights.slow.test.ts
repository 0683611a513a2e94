import { mkdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, it } from "vitest";
import { has, night } from "../../../test/support/checkouts.ts";
import { project, until } from "../../../test/support/project.ts";
import { killed, met, parallel, stalled } from "../../../test/support/shown-nights.ts";

const KEY = "sk-ant-api03-0123456789abcdefghij";
const textOf = (p, ...args) => p.mission(...args).stdout.replace(/\s+/g, " ");

it("tells a run in a line a sprint, and gives a pull request its commits", () => {
  const p = met();
  const lines = p.ran.stderr.split("\n").filter((line) => /^\d\d:\d\d /.test(line));
  expect(lines).toHaveLength(p.closes().length + 2);
  expect(lines[1]).toMatch(/on tests: fail → pass, landed \([\d.]+m?s · \$0\.34, 34k tokens\)\. “Parse dates in UTC”$/);
  expect(lines.filter((line) => line.includes("not landed"))).toEqual([expect.stringContaining("broke build")]);
  expect(p.ran.stderr).not.toMatch(/EVALUATE|DERIVE_GOAL/);

  const body = p.mission("report", "--format", "md").stdout;
  const commit = p.git("log", "--format=%H", "--grep=Parse dates").slice(0, 7);
  expect(body).toContain(`- ${commit} Parse dates in UTC · tests: fail → pass`);
  expect(body).toContain("| src/locales.ts | +0 −120 |");
  expect(body).toContain("| type-errors | 12 | 0 |");
  expect(body).toMatch(/What a model judged.*semicolons.*lists the semicolon/s);
});

it("prints what the docs show", () => {
  const steady = (text) =>
    text.replace(/\b[0-9A-Z]{6}\b|\d{4}-\d\d-\d\d|\d\d:\d\d|\([\d.]+m?s/g, "_").replace(/\s+/g, " ");
  const { stdout, stderr } = stalled().ran;
  const docs = readFileSync(new URL("../../../docs/reference/views.md", import.meta.url), "utf8");
  const [story, status] = Array.from(docs.matchAll(/```console\n\$ .*?\n(.*?)```/gs), ([, block]) => steady(block));
  expect(steady(stderr)).toContain(story);
  expect(steady(stdout)).toContain(status);
});

it("prints tick's steps with --verbose, and nothing but JSON on stdout with --json", () => {
  const { stdout, stderr } = night().mission("run", "--verbose", "--json");
  expect(stderr).toMatch(/^DERIVE_GOAL: .*^SPRINT: /ms);
  expect(JSON.parse(stdout).step.action).toBe("DONE");
});

it("shows every open sprint and what its agent is doing, and follows the run to its end", async () => {
  const p = await parallel();
  const watching = p.start(["watch"]);
  await until(() => p.gaps.every((gap) => watching.output.stdout.includes(`Working on ${gap}`)));
  const { run, sprints } = p.json("status");
  expect(run.state).toBe("alive");
  expect(sprints.map(({ activity }) => activity)).toEqual(p.gaps.map((gap) => `Working on ${gap}`));
  expect(sprints[0].recentActivity).toEqual(["Reading the brief", "Working on tests"]);
  expect(watching.output.stdout.match(/: Reading the brief/g)).toHaveLength(3);
  expect(textOf(p, "why")).toContain("3 sprints are at work");
  p.release();
  const { status, stdout } = await watching.ended;
  expect(status).toBe(0);
  expect(stdout.match(/, landed \(/g)).toHaveLength(p.closes().length);
  expect(stdout).toContain("DONE: Every criterion passes.");
  expect(p.json("status").run).toEqual({ state: "none" });
});

it("says that a killed run was interrupted, until another has gone on", async () => {
  const p = await killed();
  for (const command of ["status", "why", "watch", "report"])
    expect(textOf(p, command)).toMatch(/interrupted.*The run died at about \d{4}-/i);
  expect(p.mission("run").stderr).toMatch(/on type-errors: interrupted \(/);
  expect(p.json("report").verdict).toBe("Done");
});

it("quotes output masked and bounded, leaves it out when asked, and says when it is not there", () => {
  const check = `printf "first %s ${KEY}\\n" error; seq 20000; echo "last $DEPLOY_TOKEN"; false`;
  const criteria = [
    { id: "tests", check },
    { id: "size", measure: "echo garbled | tr a-z A-Z", extract: "(.+)", target: "== 0" },
  ];
  const agent = `echo "invalid API key ${KEY}" | tr i I >&2; exit 1`;
  const p = night({ criteria, agent, mission: { policy: { maxAborted: 1 } }, env: { DEPLOY_TOKEN: "hunter2hunter2" } });
  expect(p.run()).toBe("agent-failing");
  for (const format of ["html", "md"]) {
    const whole = textOf(p, "report", "--format", format);
    for (const text of ["first error [masked]", "last [masked]", "InvalId API key", "GARBLED"])
      expect(whole).toContain(text);
    expect(whole).not.toMatch(/0123456789abc|hunter2| 10000 /);
    expect(textOf(p, "report", "--format", format, "--no-output")).not.toMatch(/ 19999 |InvalId|GARBLED/);
  }
  expect(textOf(p, "why", "tests")).toMatch(/It last printed: first error \[masked\].* … .*last \[masked\]/);
  p.sh("rm -r .mission/local");
  expect(textOf(p, "report")).toContain("its log is not on this machine");
});

it.each([
  ["did not land", (options) => night(options)],
  ["was rolled back", (options) => project({ mission: { ...options, rollback: true } })],
])("shows what the check printed that a sprint broke, when it %s", (_fate, made) => {
  const criteria = [{ id: "build", check: "! cat harm" }, has("done")];
  const agent = `touch done; if [ -e "$OUT/tried" ]; then rm -f harm; else echo "No ${KEY}" | tr N S >harm; fi; touch "$OUT/tried"`;
  const p = made({ criteria, agent });
  expect(p.json("run").step.action).toBe("DONE");
  expect(textOf(p, "report")).toContain("Output of build</dt><dd><pre>So [masked]</pre>");
  expect(textOf(p, "report", "--no-output")).toMatch(/Output of build<.{0,40}Left out, as asked/);
});

it("shows the change that a review is owed on, and says when there is none", () => {
  const criteria = ["guide", "faq"].map((id) => ({ id, review: `Is the ${id} clear?` }));
  const agent = `[ $MISSION_GAP = faq ] || echo "Start <here>" >guide.md`;
  const p = project({ mission: { criteria, agent } });
  expect(p.json("run").step.cause).toBe("needs-review");
  expect(textOf(p, "report")).toMatch(/0 of 2.*<ins>\+Start &lt;here&gt;<\/ins>/);
  expect(textOf(p, "status")).toMatch(/on faq: The sprint changed no file/);
  expect(p.mission("reject", "faq", "--reason", "…").stderr).toContain("your own words");
});

it("overwrites nothing with --out but an earlier report", () => {
  const p = project({ mission: { criteria: [has("done")] }, files: { "README.md": "Mine\n" } });
  mkdirSync(join(p.root, "site"));
  for (const name of ["README.md", "site"])
    expect(p.json("report", "--out", name)).toMatchObject({ status: 2, problems: [{ code: "out-taken" }] });
  expect(p.read("README.md")).toBe("Mine\n");
  for (const name of ["night.html", "night.md"]) p.mission("report", "--out", name);
  p.commit();
  for (const name of ["night.html", "night.md"]) expect(p.mission("report", "--out", name).status).toBe(0);
});

it("records no person called NAME", () => {
  const p = project({ mission: { criteria: [has("done")] } });
  p.mission("stop");
  expect(p.sh(p.json("status").next).status).toBe(0);
  expect(p.events("mission.resumed")[0].actor.name).toBe("Ada");
});

it("takes no pasted placeholder for an answer", () => {
  const p = night({ agent: `echo '{"question":"Which?"}' >"$MISSION_RESULT"` });
  expect(p.run()).toBe("question");
  const shown = /Answer with: (.*)/.exec(p.mission("status").stdout)[1];
  for (const command of [shown, p.json("status").next]) expect(p.sh(command).stderr).toContain("your own words");
  expect(p.events("hint.given")).toEqual([]);
});

it("quotes a hook that refuses the whole change, but not with --no-output", () => {
  const p = project({ mission: { criteria: [has("a")], agent: "touch a" } });
  p.write(".git/hooks/pre-commit", "#!/bin/sh\necho NOPE; exit 1\n");
  p.sh("chmod +x .git/hooks/pre-commit");
  expect(p.json("run").step.cause).toBe("commit-refused");
  for (const command of ["status", "why"]) expect(textOf(p, command)).toMatch(/refuses the whole change.*NOPE/);
  const quiet = textOf(p, "report", "--no-output");
  expect(quiet).toContain("refuses the whole change");
  expect(quiet).not.toContain("NOPE");
});

it("serves the report on loopback, to no other host name, and changes nothing", async () => {
  const p = night();
  const before = [p.git("status", "--porcelain"), readFileSync(join(p.root, ".mission/ledger.jsonl"), "utf8")];
  const { child, output, ended } = p.start(["watch", "--web", "--json"]);
  await until(() => output.stdout.endsWith("\n"));
  const { url } = JSON.parse(output.stdout);
  const { hostname, port } = new URL(url);
  expect(hostname).toBe("127.0.0.1");
  const answer = (options) =>
    new Promise((resolve, reject) => {
      request(url, options, (response) => resolve(response.resume().statusCode))
        .on("error", reject)
        .end();
    });
  expect(await (await fetch(url)).text()).toContain("Not started");
  expect(await answer({ headers: { Host: `localhost:${port}` } })).toBe(200);
  for (const Host of [`example.invalid:${port}`, "localhost.example.invalid"])
    expect(await answer({ headers: { Host } })).toBe(403);
  expect(await answer({ method: "POST" })).toBe(405);
  expect(await answer({ path: "/mission.yaml" })).toBe(404);
  expect(p.json("watch", "--web", "--port", port).problems).toMatchObject([{ code: "port-in-use" }]);
  child.kill("SIGTERM");
  expect((await ended).status).toBe(0);
  expect([p.git("status", "--porcelain"), p.read(".mission/ledger.jsonl")]).toEqual(before);
});
