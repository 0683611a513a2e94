// The views that read the whole history. Ten times the events should take ten times as long, not a hundred.
import { copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { mergedLedgerOf } from "./support/ledgers.mjs";
import { CLI, interleave, node, scratch } from "./support/measure.mjs";
import { project } from "./support/project.mjs";
import { amountRow, number, ratioRow } from "./support/table.mjs";

const [SMALL, LARGE] = [10_000, 100_000];
/** Linear, with a fifth to spare for noise. */
const GROWTH_TARGET = 12;
const SIZE_TARGET_MB = 5;

export default async function views() {
  const page = join(scratch(), "report.html");
  const [small, large] = [await project(SMALL), await project(LARGE)];
  const rows = [];
  const compare = async (what, args) => {
    const run =
      ({ root }) =>
      () =>
        node([CLI, ...args], { cwd: root });
    const times = await interleave({ small: run(small), large: run(large) }, { rounds: 3, warmups: 0 });
    rows.push(ratioRow(`${what}, ${number(LARGE)} events`, times.large, times.small, GROWTH_TARGET));
  };
  await compare("`why GAP`", ["why", "types"]);
  await compare("`report`", ["report", "--out", page]);
  rows.push(amountRow(`The page, ${number(LARGE)} events`, statSync(page).size / 1e6, "MB", SIZE_TARGET_MB));
  await compare("`audit`", ["audit"]);
  copyFileSync(await mergedLedgerOf(SMALL), small.ledger);
  copyFileSync(await mergedLedgerOf(LARGE), large.ledger);
  await compare("`audit` after a merge", ["audit"]);
  return [{ title: "Views of the history", floor: `the same at ${number(SMALL)} events`, rows }];
}
