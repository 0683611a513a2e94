import { decide } from "@mission-ledger/core/gates/decide";
import { apply } from "@mission-ledger/core/reduce/apply";
import { harmOf, toCompareAfresh } from "@mission-ledger/core/rollback";
import { changeBetween, marginOf, sampleOf } from "@mission-ledger/core/sample";
import { initialState } from "@mission-ledger/core/state";
import { tuningEnds } from "@mission-ledger/core/tuning";
import { tick } from "@mission-ledger/tick/tick";
import { commandsBehind } from "@mission-ledger/views/audit/commands-behind";
import { describe, expect, it } from "vitest";
import { Random } from "../../../test/simulator/random.ts";
import { minutesIn, Story } from "../../core/test/story.ts";
import { measureWith } from "../src/functions.ts";

const CHECK = { id: "a", check: "test" };
const NUMBER = { id: "a", measure: "bench", target: "<= 70" };
const TUNED = { ...NUMBER, target: "minimize" };
const JUDGED = { id: "a", judge: "It is clear." };
const around = (mean) => [mean - 1, mean + 1];
const times = (count, answer) => Array(count).fill(answer);

/** A night whose reports the engine takes. Each criterion goes round a list of answers. */
class Night extends Story {
  answers = {};
  /** How often each was read for the last report. */
  reads = {};
  secondsEach = 0;
  observed = {};

  static of(criteria, mission) {
    return Object.assign(new Night(), { mission: { mission: "Tidy up", criteria, ...mission } }).approve();
  }

  read(occasion) {
    this.reads = {};
    const one = ({ id }) => {
      this.reads[id] = (this.reads[id] ?? 0) + 1;
      const list = this.answers[id];
      const answer = typeof list === "function" ? list() : list[(this.reads[id] - 1) % list.length];
      return { criterion: id, [typeof answer === "number" ? "value" : "passed"]: answer };
    };
    const measure = (asked) => this.later(this.secondsEach) && asked.map(one);
    return measureWith(measure, { state: this.state, occasion, signal: { aborted: false }, now: () => this.now });
  }

  get step() {
    return tick(this.state, { now: this.now, ...this.observed });
  }

  /** Goes on to the next report, through a sprint if there is one, and gives the first criterion's result. */
  async report(answers) {
    Object.assign(this.answers, answers);
    for (let { command } = this.step; command?.type !== "assess"; { command } = this.step) {
      this.do(command.type, command);
      if (command.type === "startSprint") this.do("closeSprint");
    }
    const { command } = this.step;
    this.do("assess", { ...command, results: await this.read(command) }).do("evaluate");
    return this.state.report.results[0];
  }

  /** After a report for each list of the first criterion's answers. */
  async after(...lists) {
    for (const a of lists) await this.report({ a });
    return this;
  }

  /** Whether the next report passes it, and how many readings that took. */
  async outcome(a) {
    return [(await this.report({ a })).passed, this.reads.a ?? 0];
  }

  get end() {
    for (
      let { command } = this.step;
      command && !["assess", "startSprint"].includes(command.type);
      { command } = this.step
    )
      this.do(command.type, command);
    return this.step;
  }
}

describe("a sample", () => {
  it("has the margins of Student's t, and of Welch's test", () => {
    expect(sampleOf([0.1, 0.1, 0.1])).toEqual({ count: 3, mean: 0.1, spread: 0 });
    expect(marginOf(sampleOf([1, 2, 3, 4, 5]))).toBeCloseTo(3.747 * Math.sqrt(2.5 / 5));
    const [before, change] = [{ count: 10, mean: 0, spread: 1 }, (mean) => changeBetween(before, { ...before, mean })];
    // 18 degrees of freedom: 2.552 × √0.2 is 1.141.
    expect([-1.15, -1.13, 1.13, 1.15].map(change)).toEqual(["gain", undefined, undefined, "loss"]);
    // A single reading is as noisy as the others: 2.821 × √1.1 is 2.959.
    const single = (mean) => changeBetween(before, { count: 1, mean, spread: 0 });
    expect([-2.97, -2.95].map(single)).toEqual(["gain", undefined]);
  });
});

describe("a number", () => {
  it("is exact after three equal readings, until two of one tree differ", async () => {
    const night = Night.of([NUMBER]);
    expect(await night.outcome([90])).toEqual([false, 3]);
    expect(await night.outcome([80])).toEqual([false, 1]);
    expect(await night.outcome([3])).toEqual([true, 1]);
    expect(await night.outcome([80])).toEqual([false, 5]);
    expect(await night.outcome([80])).toEqual([false, 5]);
  });

  it("passes, if it varies, only by the bound, and undecided is no pass", async () => {
    const night = await Night.of([NUMBER]).after(around(90));
    expect(await night.outcome(around(69.8))).toEqual([false, 20]);
    expect(night.state.report.results[0].value).toBeCloseTo(69.8);
    expect(await night.outcome(around(69.3))).toEqual([true, 20]);
    expect(await night.outcome(around(69.8))).toEqual([false, 20]);
    await night.after(around(60));
    expect([await night.outcome(around(60)), night.end.action]).toEqual([[true, 5], "DONE"]);
  });

  it("breaks, once it passes, only by the bound", async () => {
    const night = Night.of([NUMBER, { id: "b" }]);
    await night.report({ a: around(60), b: [false] });
    expect(await night.outcome([69])).toEqual([true, 1]);
    expect(await night.outcome([71.2, 69.2])).toEqual([true, 20]);
    expect(await night.outcome(around(80))).toEqual([false, 5]);
  });

  it("is confirmed as a check is, if it counts failures that come and go", async () => {
    const night = await Night.of([{ ...NUMBER, target: "== 0" }]).after([1, 0], [0]);
    expect(await night.outcome([0])).toEqual([true, 30]);
  });

  it("makes progress only by a gain that shows", async () => {
    const night = await Night.of([NUMBER]).after([80, 100], [77, 97]);
    expect([night.state.sprintsWithoutProgress, night.state.goal.gaps[0].attempts]).toEqual([1, 1]);
    await night.after(around(72));
    expect([night.state.sprintsWithoutProgress, night.state.goal.gaps[0].attempts]).toEqual([0, 0]);
  });

  it("is taken as it is when it is supplied", async () => {
    const night = await Night.of([NUMBER]).after(around(90));
    expect(night.assess({ results: [{ criterion: "a", value: 69.9 }] }).data.results[0].passed).toBe(true);
  });
});

describe("a check", () => {
  it("must pass 30 times running before DONE, if it was a gap", async () => {
    const night = await Night.of([CHECK]).after([false], [true]);
    expect(await night.report({ a: [...times(29, true), false] })).toMatchObject({
      passed: false,
      runs: 30,
      failures: 1,
    });
    expect([await night.outcome([true]), await night.outcome([true])]).toEqual([
      [true, 1],
      [true, 30],
    ]);
    expect(night.end.reason).toBe("Every criterion passes.");
    const fewer = await Night.of([CHECK], { policy: { confirmRuns: 4 } }).after([false], [true]);
    expect(await fewer.outcome([true])).toEqual([true, 4]);
  });

  it("may stop after five minutes, which DONE states, unless it has given both answers", async () => {
    const slow = () => Object.assign(Night.of([CHECK]), { secondsEach: 100 });
    const night = await slow().after([false], [true], [true]);
    expect(night.end).toMatchObject({ action: "DONE", reason: expect.stringContaining("a passed 3 times running") });
    for (const flake of [[true, false], [false]]) {
      const flaky = await slow().after([false], [true], flake, [true]);
      expect(await flaky.outcome([true])).toEqual([true, 30]);
    }
  });

  it("is retried and reported if it passed at the baseline, and blocks nothing", async () => {
    const night = await Night.of([CHECK]).after([true]);
    expect(await night.report({ a: [false, true] })).toMatchObject({ passed: true, flaky: true, runs: 2 });
    expect(night.end.action).toBe("DONE");
    const broken = (one) => one.read({}).then(() => one.reads.a);
    night.answers.a = [false];
    const steady = await Night.of([CHECK]).after([true]);
    steady.answers.a = [false];
    expect([await broken(steady), await broken(night)]).toEqual([2, 5]);
  });

  it("is a gap from the start with `confirm`, though its first run passes", async () => {
    expect(await Night.of([{ id: "a", confirm: 30 }]).outcome([true, true, false])).toEqual([false, 3]);
  });
});

describe("a judge", () => {
  it.each([
    ["one more yes, if it never refused", [[true]], [true], [true, 1]],
    ["two, if it has", [[false], [true]], [true], [true, 2]],
    ["a lead of two after a no", [[true]], [false, true, true], [true, 3]],
    ["no more after two noes", [[false], [true]], [false], [false, 2]],
    ["no more once no lead is in reach", [[false], [true]], [true, false], [false, 4]],
    ["five at most", [[true]], [false, true], [false, 5]],
  ])("is asked before DONE for %s", async (_, sprints, votes, outcome) => {
    const night = await Night.of([JUDGED]).after([], ...sprints);
    expect(await night.outcome(votes)).toEqual(outcome);
  });

  it("is undone, once confirmed, only by two noes in a row on changed code", async () => {
    const again = async (a) => {
      const night = Night.of([JUDGED, { ...JUDGED, id: "b" }]);
      await night.report({ a: [true], b: [true] });
      await night.after([true], [true]);
      await night.report({ b: [false] });
      await night.report({ b: [true] });
      expect(night.reads).toEqual({ b: 1 });
      return [await night.outcome(a), night];
    };
    expect((await again([false]))[0]).toEqual([false, 2]);
    const [outcome, night] = await again([false, true]);
    await night.read({ confirm: true });
    expect([outcome, night.reads]).toEqual([[true, 2], {}]);
  });

  it("gives a final review when all else passes, before any sprint on it, and one yes is enough", async () => {
    const night = Night.of([{ ...JUDGED, after: "all" }, { id: "b" }]);
    await night.report({ a: [true], b: [false] });
    expect(night.reads).toEqual({ b: 1 });
    await night.report({ b: [true] });
    expect([night.reads, await night.outcome([false])]).toEqual([{ a: 1, b: 1 }, [true, 0]]);
    expect([night.end.action, night.worked]).toEqual(["DONE", ["b"]]);
  });
});

describe("work on a measure", () => {
  const harm = async (criterion, tip, work, mission) => {
    const night = await Night.of([criterion], mission).after(tip);
    night.answers.a = work;
    const readings = await night.read({ gap: "a" });
    return [harmOf(night.state, "a", readings)?.kind, toCompareAfresh(night.state, "a", readings) !== undefined];
  };

  it("lands only with a gain, and if it varies is compared with the tip afresh", async () => {
    const exact = await Promise.all([[449], [450], [827], [false]].map((work) => harm(NUMBER, [450], work)));
    expect(exact).toEqual([undefined, "no-gain", "worse", "regressed"].map((kind) => [kind, false]));
    const noisy = await Promise.all([80, 89.8, 100].map((mean) => harm(NUMBER, around(90), around(mean))));
    expect(noisy).toEqual([undefined, "no-gain", "worse"].map((kind) => [kind, true]));
    expect(await harm({ ...NUMBER, target: "maximize" }, [5], [4])).toEqual(["worse", false]);
    expect(await harm(NUMBER, around(90), around(60))).toEqual([undefined, false]);
  });

  it("lands without one on a count, or with no rollback", async () => {
    expect(await harm({ ...NUMBER, count: "error" }, [450], [827])).toEqual([undefined, false]);
    expect(await harm(NUMBER, around(90), around(100), { rollback: false })).toEqual([undefined, false]);
  });
});

describe("an open-ended number", () => {
  it("comes after other gaps, and passes by its gain once the patience is spent", async () => {
    const night = Night.of([TUNED, { id: "b" }], { policy: { patience: 2 } });
    await night.report({ a: [450], b: [false] });
    await night.report({ b: [true] });
    await night.after([120], [120], [120]);
    expect(night.end.command).toMatchObject({ type: "assess", final: true });
    await night.after([120], [120]);
    expect([night.end.action, night.worked]).toEqual(["DONE", ["b", "a", "a", "a"]]);
  });

  it("ends the night unmet if fresh readings show no gain", async () => {
    const night = await Night.of([TUNED], { budget: { sprints: 1 } }).after(around(90), around(80), around(90));
    expect(night.end).toMatchObject({ cause: "budget", reason: expect.stringContaining("a show no gain") });
  });

  it("leaves room for a final review, in sprints and in time", async () => {
    const criteria = [TUNED, { ...JUDGED, id: "b", after: "all" }];
    const night = await Night.of(criteria, { budget: { sprints: 5, deadline: minutesIn(480) } }).after(
      [9],
      [8],
      [7],
      [6],
    );
    expect(night.end.action).toBe("SPRINT");
    // Half an hour for the review's work, five minutes for its verdict, and one to spare.
    expect(tuningEnds(night.state)).toBe(minutesIn(444));
    expect(tuningEnds(night.state, { started: minutesIn(0), until: minutesIn(3) })).toBe(minutesIn(2));
    const late = (minutes, run) => tick(night.state, { now: minutesIn(minutes), run }).command.final;
    expect([late(443), late(444), late(2, { started: minutesIn(0), until: minutesIn(3) })]).toEqual([
      undefined,
      true,
      true,
    ]);
    expect((await night.after([5])).end.command.final).toBe(true);
  });
});

it("ends every seeded night of luck within the bound, and the gates write each line again", async () => {
  const ends = new Set();
  for (let seed = 0; seed < 25; seed++) {
    const random = new Random(seed);
    const criteria = [CHECK, { ...NUMBER, step: 10 }, TUNED, JUDGED, { ...JUDGED, after: "all" }]
      .map((one, index) => ({ ...one, id: `c${index}` }))
      .filter((_, index) => index === seed % 4 || random.chance(0.4));
    const night = Night.of(criteria, { policy: { patience: 3, confirmRuns: 3 }, budget: { sprints: 1e6 } });
    const gain = random.pick([0, 4]);
    const number = () => 80 - gain * Math.min(night.state.sprintsClosed, 5) + random.below(6);
    for (const { id, target } of criteria) night.answers[id] = target ? number : () => random.chance(0.8);
    while (night.end.command) await night.report();
    ends.add(night.end.cause ?? "DONE");
    const gains = night.of("c2")?.measured.tuning.gains ?? 0;
    expect(night.state.sprintsClosed).toBeLessThanOrEqual((criteria.length + 2 + gains + 1) * 3);

    const state = initialState();
    for (const event of night.events) {
      const again =
        event.type === "state.assessed" &&
        decide(state, commandsBehind(event)[0], { now: event.ts, newId: () => event.id });
      if (again) expect(again.events[0].data).toEqual(event.data);
      apply(state, event);
    }
  }
  expect([...ends].sort()).toEqual(["DONE", "stalled"]);
});
