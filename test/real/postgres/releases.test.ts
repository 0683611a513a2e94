import { describe, expect, it, onTestFinished } from "vitest";
import { breaks, folderFor, golden, goldenText, lasting, words } from "../../golden/folder.ts";
import { CLI } from "../../support/project.ts";
import { EARLIER, RELEASES } from "../../support/releases.ts";
import { open, poolOn, usePostgres } from "./harness.ts";
import { query } from "./server.mjs";

const server = usePostgres();

describe.each(EARLIER)("the rows of release %s", (release) => {
  const { goldens } = RELEASES[release];

  async function restored() {
    const url = await server.database();
    await query(url, goldenText(`${goldens}/postgres.sql`));
    return url;
  }

  function breaksIn(url, answers) {
    const folder = folderFor(CLI);
    onTestFinished(folder.remove);
    return answers.flatMap((then) =>
      breaks(lasting(then), folder.ask([...words(then.command), "--store", url]), `${then.command} `),
    );
  }

  it("answer each read as they did, and a lost row would be noticed", async () => {
    const url = await restored();
    const answers = golden(`${goldens}/postgres.json`);
    expect(breaksIn(url, answers)).toEqual([]);
    await query(url, "DELETE FROM mission_ledger_lines WHERE mission = 'half-way' AND position > 5");
    expect(breaksIn(url, answers.slice(0, 1)).join("\n")).toContain("status --mission half-way");
  });

  it("go on to DONE", async () => {
    const mission = await open(poolOn(await restored()), "half-way");
    const fixed = new Set(["a"]);
    expect((await mission.execute({ type: "resume", by: "Ada" })).ok).toBe(true);
    const last = await mission.run({
      measure: (criteria) => criteria.map(({ id }) => ({ criterion: id, passed: fixed.has(id) })),
      agent: (_brief, { gap }) => void fixed.add(gap),
    });
    expect([last.action, (await mission.state()).spent.sprints]).toEqual(["DONE", 2]);
  });
});
