import { equal, ok } from "node:assert/strict";
import { join } from "node:path";
import { Branch } from "./branch.ts";
import { honestLedger } from "./honest.ts";
import { FAULTS, seeded } from "./simulate.ts";

const NOTE = { type: "emit", event: "x.note", data: "é 漢 🧭" };
/** It makes two events, so that a fault can fall between them. */
const APPROVAL = { type: "newBaseline", by: "Zoë 🧭", mission: { mission: "漢字", criteria: [{ id: "tests" }] } };

const STARTS = {
  "no file": () => undefined,
  "a whole file": (branch, lines) => branch.put(lines),
  "no final newline": (branch, lines) => branch.put(lines, ""),
  "a torn tail": (branch, lines) => branch.put(lines, `\n${lines[0].slice(0, 99)}`),
};

/** The next writer goes on, and what it is told is safe outlasts a power cut. */
async function recover(branch, cast, writer) {
  await branch.check([writer]);
  ok((await branch.attempt(cast, writer, NOTE)).ok);
  branch.machine.cutPower();
  await branch.check([branch.writer()]);
  equal(branch.contents().torn.length, 0);
}

/** Each fault at each call that it can strike, in turn, from each kind of file. Returns the number of cases. */
export function faultAtEachCall(seed, { ignores } = {}) {
  return seeded(seed, async ({ folder, random, cast }) => {
    const lines = await honestLedger(seed, { steps: 3 });
    let cases = 0;
    const strikes = async (start, fault, cutsPower) => {
      const branch = new Branch(join(folder, String(cases++)), random, ignores);
      start(branch, lines);
      for (const line of branch.contents().lines) branch.acknowledged.add(JSON.parse(line).hash);
      const writer = branch.writer();
      await branch.attempt(cast, writer, APPROVAL, fault);
      const { struck } = writer;
      if (cutsPower) branch.machine.cutPower();
      await recover(branch, cast, cutsPower || writer.isDead ? branch.writer() : writer);
      return struck;
    };
    for (const start of Object.values(STARTS)) {
      for (const kind of FAULTS) {
        for (const cutsPower of [false, true]) {
          for (let after = 0; await strikes(start, { kind, after }, cutsPower); ) after++;
        }
      }
    }
    return cases;
  });
}

/** An append cut off at each of its bytes in turn. Returns the number of cases. */
export function tearAtEachByte(seed, command = APPROVAL) {
  return seeded(seed, async ({ folder, random, cast }) => {
    const before = await honestLedger(seed, { steps: 1 });
    const branch = new Branch(folder, random);
    branch.put(before);
    const { events } = await cast.execute(branch.writer().ledger, command);
    const whole = Buffer.from(`${branch.contents().lines.join("\n")}\n`);
    const from = Buffer.byteLength(`${before.join("\n")}\n`);
    ok(events.length > 0);
    for (let size = from; size <= whole.length; size++) {
      const torn = new Branch(join(folder, String(size)), random);
      torn.machine.put(torn.path, whole.subarray(0, size));
      for (const line of torn.contents().lines) torn.acknowledged.add(JSON.parse(line).hash);
      await recover(torn, cast, torn.writer());
    }
    return whole.length - from + 1;
  });
}
