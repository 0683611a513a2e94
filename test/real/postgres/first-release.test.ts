import { expect, it, onTestFinished } from "vitest";
import { breaks, folderFor, golden, goldenText, words } from "../../golden/folder.ts";
import { CLI } from "../../support/project.ts";
import { open, poolOn, usePostgres } from "./harness.ts";
import { query } from "./server.mjs";

const server = usePostgres();

async function restored() {
  const url = await server.database();
  await query(url, goldenText("postgres.sql"));
  return url;
}

function breaksIn(url) {
  const folder = folderFor(CLI);
  onTestFinished(folder.remove);
  return golden("postgres.json").flatMap(({ command, ...then }) =>
    breaks(then, folder.ask([...words(command), "--store", url]), `${command} `),
  );
}

it("answers each read of the first release's rows as it did, and would notice a lost row", async () => {
  const url = await restored();
  expect(breaksIn(url)).toEqual([]);
  await query(url, "DELETE FROM mission_ledger_lines WHERE mission = 'merged' AND position > 80");
  expect(breaksIn(url).join("\n")).toContain("status --mission merged");
});

it("finishes a mission that the first release left half done", async () => {
  const mission = await open(poolOn(await restored()), "half-way");
  const fixed = new Set(["a"]);
  expect((await mission.execute({ type: "resume", by: "Ada" })).ok).toBe(true);
  const last = await mission.run({
    measure: (criteria) => criteria.map(({ id }) => ({ criterion: id, passed: fixed.has(id) })),
    agent: (_brief, { gap }) => void fixed.add(gap),
  });
  expect([last.action, (await mission.state()).spent.sprints]).toEqual(["DONE", 2]);
});
