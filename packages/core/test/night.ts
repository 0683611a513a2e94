import { measureWith } from "@mission-ledger/engine/functions";
import { tick } from "@mission-ledger/tick/tick";
import { Story } from "./story.ts";

export const CHECK = { id: "a", check: "test" };
export const NUMBER = { id: "a", measure: "bench", target: "<= 70" };
export const TUNED = { ...NUMBER, target: "minimize" };
export const JUDGED = { id: "a", judge: "It is clear." };
export const around = (mean) => [mean - 1, mean + 1];
export const times = (count, answer) => Array(count).fill(answer);

/** A night whose reports the engine takes. Each criterion goes round a list of answers. */
export class Night extends Story {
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
