import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

it("records a person's command that came through an agent's session, and the audit shows it", () => {
  const repo = project({ approve: false, mission: { criteria: [{ id: "done", check: "test -f done" }] } });
  repo.sh("CODEX_THREAD_ID=t-7 mission approve && mission stop && CLAUDE_CODE_SESSION_ID=c-1 mission resume");
  const codex = { host: "codex", session: "t-7" };
  const { status, human } = repo.json("audit");
  expect([status, human.map(({ actor }) => actor.via)]).toEqual([
    0,
    [codex, codex, undefined, { host: "claude", session: "c-1" }],
  ]);
  expect(repo.mission("audit").stdout).toMatch(/through an agent's session \(3\).*Ada \(through codex session t-7\)/s);
});
