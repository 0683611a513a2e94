import { measureWith } from "@mission-ledger/engine/functions";
import { tick } from "@mission-ledger/tick/tick";
import { Story } from "./story.ts";

export const CHECK = { id: "a", check: "test" };
export const NUMBER = { id: "a", measure: "bench", target: "<= 70" };
export const TUNED = { ...NUMBER, target: "minimize" };
export const JUDGED = { id: "a", judge: "It is clear." };
export const around = (mean) => [mean - 1, mean + 1];
export const times = (count, answer) => Array(count).fill(answer);

/** A night whose reports the engine takes. Each criterion goes round a list of answers: values, verdicts or readings. */
export class Night extends Story {
  answers = {};
  /** How often each was read for the last report. */
  reads = {};
  secondsEach = 0;

  static of(criteria, mission) {
    return Object.assign(new Night(), { mission: { mission: "Tidy up", criteria, ...mission } }).approve();
  }

  read(occasion) {
    this.reads = {};
    const one = ({ id }) => {
      this.reads[id] = (this.reads[id] ?? 0) + 1;
      if (this.reads[id] > 99) throw new Error("The readings did not end.");
      const list = this.answers[id];
      const answer = typeof list === "function" ? list() : list[(this.reads[id] - 1) % list.length];
      if (typeof answer === "object") return { criterion: id, ...answer };
      return { criterion: id, [typeof answer === "number" ? "value" : "passed"]: answer };
    };
    const measure = (asked) => this.later(this.secondsEach) && asked.map(one);
    return measureWith(measure, { state: this.state, occasion, signal: { aborted: false }, now: () => this.now });
  }

  /** How often the first criterion is read if it is measured now. Nothing is recorded. */
  async cost(a, occasion = {}) {
    this.answers.a = a;
    await this.read(occasion);
    return this.reads.a ?? 0;
  }

  /** A report that holds just this of the first criterion. */
  supply(reading, fields) {
    return this.assess({ results: [{ criterion: "a", ...reading }], ...fields }).state.report.results[0];
  }

  get step() {
    return tick(this.state, { now: this.now });
  }

  /** Goes on to the next report, through a sprint if there is one, and gives the first criterion's result. */
  async report(answers) {
    Object.assign(this.answers, answers);
    const { command } = this.follow(({ action }) => action === "ASSESS").step;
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

  /** The next step that is more than bookkeeping. */
  get end() {
    return this.follow(({ action }) => action === "ASSESS" || action === "SPRINT").step;
  }
}
