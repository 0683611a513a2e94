import { foldOrder } from "@mission-ledger/core/event";
import { decide } from "@mission-ledger/core/gates/decide";
import { apply } from "@mission-ledger/core/reduce/apply";
import { initialState } from "@mission-ledger/core/state";
import { lineOf } from "@mission-ledger/store/line";
import { tick } from "@mission-ledger/tick/tick";
import { encodeTime } from "ulid";
import { emptyHistory, record } from "../src/history/history.ts";
import { markdown } from "../src/report/markdown.ts";
import { page } from "../src/report/page.ts";
import { reportOf } from "../src/report/report.ts";
import { PLAIN_SCREEN } from "../src/terminal/layout.ts";
import { RunStory } from "../src/terminal/run-story.ts";
import { statusText } from "../src/terminal/status-text.ts";
import { Story } from "../src/terminal/story.ts";
import { whyStep, whyText } from "../src/why/why.ts";

const WIDE = { ...PLAIN_SCREEN, width: 400 };
const START = Date.UTC(2027, 0, 4, 22);

export const ONE_ROUND = { rounds: 1, maxRetired: 3, attemptsPerGap: 3 };

export const HOSTILE =
  '</q></title><script>alert(1)</script><img src="https://example.invalid/a.png" onerror=alert(2)> \u001b[2J\u001b]0;title\u0007\u202e\n# Head\n| a | **b** ![c](https://example.invalid/b.png) `d` _e_ ~~f~~ @team www.example.invalid &amp;';

export function historyOf(events) {
  const history = emptyHistory();
  for (const event of events.toSorted(foldOrder)) record(history, event);
  return history;
}

/** A ledger written through the gates. `world` is what a measurement finds, by criterion. */
export class Night {
  state = initialState();
  events = [];
  /** Sets two branches' ids apart. */
  salt = 0;

  constructor(mission, world) {
    this.world = world;
    if (mission) this.do({ type: "approve", by: "Ada", mission: { mission: "Get it right", ...mission } });
  }

  get now() {
    return new Date(START + this.state.seq * 60_000).toISOString();
  }

  get step() {
    return tick(this.state, { now: this.now });
  }

  get text() {
    return this.events.map((event) => `${JSON.stringify(event)}\n`).join("");
  }

  report(around = {}) {
    return reportOf(historyOf(this.events), this.step, { now: this.now, ...around });
  }

  do(command) {
    let seq = this.state.seq;
    const decision = decide(this.state, command, { now: this.now, newId: () => idAt(++seq + 1000 * this.salt) });
    if (!decision.ok) throw new Error(decision.problems[0].message);
    for (const event of decision.events) this.#append(event);
    return this;
  }

  /** Appends a well-hashed line that no gate has seen. */
  forge(type, actor, data, fields = {}) {
    const seq = this.state.seq + 1;
    this.#append({ v: 3, id: idAt(seq), seq, ts: this.now, type, actor, data, ...fields });
    return this;
  }

  /** What every view says, as text. */
  views(around = {}) {
    const report = this.report(around);
    const [story, run] = [new Story(WIDE), new RunStory()];
    run.catchUp(initialState());
    return {
      status: statusText(report.status, WIDE),
      why: whyText(whyStep(report.history, this.step, around), WIDE),
      log: this.events.flatMap((event) => story.tell(report.history, event)).join("\n"),
      run: [...run.tell(this.events), ...run.flush()].join("\n"),
      page: page(report).content,
      markdown: markdown(report).content,
    };
  }

  /** Follows tick until it says `until`, or has no step. `agent(gap, world)` works, and gives the sprint's close. */
  run(agent = () => ({}), until = undefined) {
    for (let { step } = this; "command" in step && step.action !== until; step = this.step) {
      const results = Object.entries(this.world).map(([criterion, reading]) =>
        typeof reading === "number" ? { criterion, value: reading } : { criterion, passed: reading },
      );
      this.do(step.action === "ASSESS" ? { ...step.command, results } : step.command);
      if (step.action === "SPRINT") this.do({ type: "closeSprint", ...agent(step.gap, this.world) });
    }
    return this;
  }

  #append(event) {
    const line = lineOf(
      event,
      this.events.slice(-1).map(({ hash }) => hash),
    ).event;
    this.events.push(line);
    apply(this.state, line);
  }
}

function idAt(seq) {
  return encodeTime(START) + encodeTime((seq * 2_654_435_761) % 2 ** 40, 16);
}

/** Every text that a user or an agent supplies is hostile, and one gap ends held. */
export function hostileNight() {
  const criteria = [{ id: "size", title: HOSTILE, target: "<= 1" }];
  const night = new Night({ mission: HOSTILE, criteria, policy: ONE_ROUND }, { size: 9 });
  night.do({ type: "assess", results: [{ criterion: "size", value: 9, cause: HOSTILE }], unpinned: [HOSTILE] });
  night.run(() => ({ note: HOSTILE, commits: [HOSTILE] }));
  night.do({ type: "emit", event: "x.said", data: { HOSTILE }, by: HOSTILE });
  return night.do({ type: "stop", by: HOSTILE, reason: HOSTILE });
}

/** Two numbers creep toward their targets, with setbacks, until the budget of sprints is spent. */
export function longNight(sprints, note = "Narrowed the types in one more module.") {
  const criteria = [
    { id: "tests" },
    { id: "type-errors", title: "No errors under strict", target: "== 0", step: 1 },
    { id: "p50-ms", target: "<= 70", step: 0.001 },
  ];
  const world = { tests: true, "type-errors": Math.round(sprints * 0.4), "p50-ms": 180 };
  let count = 0;
  return new Night({ criteria, budget: { sprints }, policy: { gapsPerGoal: 1, attemptsPerGap: 3 } }, world).run(
    (gap) => {
      count += 1;
      const fails = count % 7 === 0;
      world.tests = count % 97 !== 0;
      if (!fails && gap !== "tests") world[gap] -= gap === "p50-ms" ? 150 / sprints : 1;
      return { outcome: fails ? "failed" : "done", note, usage: { usd: 0.21, tokens: 48_000 } };
    },
  );
}
