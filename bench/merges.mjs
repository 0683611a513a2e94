// `audit` after one branch has merged another again and again. Four times the merges should take four times as long.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { oneWayLedgerOf } from "./support/ledgers.mjs";
import { CLI, interleave, node, scratch } from "./support/measure.mjs";
import { number, ratioRow } from "./support/table.mjs";

const [FEW, MANY] = [250, 1000];
/** Linear, with a fifth to spare for noise. */
const GROWTH_TARGET = 4.8;

export default async function merges() {
  const rows = [];
  for (const [what, lead] of [
    ["branches that keep pace", 1],
    ["the one that merges runs ahead", 3],
  ]) {
    const cases = { few: await auditOf(FEW, lead), many: await auditOf(MANY, lead) };
    const { few, many } = await interleave(cases, { rounds: 3, warmups: 0 });
    rows.push(ratioRow(what, many, few, GROWTH_TARGET));
  }
  return [{ title: `\`audit\` after ${number(MANY)} one-way merges`, floor: `the same after ${FEW}`, rows }];
}

async function auditOf(merges, lead) {
  const cwd = scratch();
  mkdirSync(join(cwd, ".mission"));
  copyFileSync(await oneWayLedgerOf(merges, { lead }), join(cwd, ".mission/ledger.jsonl"));
  return () => node([CLI, "audit"], { cwd });
}
