import { brokenEnvironment } from "@mission-ledger/core/environment";
import { execute } from "@mission-ledger/engine/execute";
import { tick } from "@mission-ledger/tick/tick";

const TEXTS = ["plain", "naïve café", "漢字かな", "🧭🧭🧭", 'two\nlines, "quoted"', "\u2028"];

/** The people, the agent and the checks of one mission. They act only through the gates. */
export class Cast {
  #random;
  #seed;
  #time = Date.parse("2027-01-04T00:00:00Z");
  #commands = 0;

  constructor(random, seed) {
    this.#random = random;
    this.#seed = seed;
  }

  now = () => new Date(this.#time).toISOString();

  execute(ledger, command) {
    return execute(ledger, command, { now: this.now, idSeed: `${this.#seed} ${this.#commands++}` });
  }

  /** Lets time pass, and chooses what is done next. `isStep` says that tick asked for it, so it must be accepted. */
  next(state) {
    const random = this.#random;
    this.#time += 1 + random.below(random.chance(0.03) ? 3_600_000 : 20_000);
    if (state.approval && random.chance(0.12)) return { command: this.#whim(state) };
    const step = tick(state, { now: this.now() });
    if (step.action === "ASSESS" && random.chance(brokenEnvironment(state) ? 0.9 : 0.04))
      return { command: this.#retry(state) };
    const rejected = state.proposals?.find(({ standing }) => standing === "rejected");
    if (step.action === "ASSESS" && rejected) return { command: this.#revert(state, rejected), isStep: true };
    if (step.action === "ASSESS") return { command: { ...step.command, ...this.#measurement(state) }, isStep: true };
    if ("command" in step) return { command: step.command, isStep: true };
    if (step.cause === "checkout-busy") return { command: this.#close(state) };
    if (step.action === "BLOCKED") return { command: this.#unblock(step) };
    if (step.action === "DONE") return { command: this.#approval("newBaseline") };
    if (state.sprints.length > 0) return { command: this.#close(state) };
    this.#time = Date.parse(step.until);
    return this.next(state);
  }

  #approval(type) {
    const random = this.#random;
    const criteria = [{ id: "tests" }, { id: "errors", target: "<= 0" }];
    if (random.chance(0.4)) criteria.push({ id: "wording", review: "Does it read well?" });
    const mission = {
      mission: "Mend the café’s till 🧾",
      criteria,
      protect: ["test/**"],
      mode: random.chance(0.15) ? "spoon-fed" : "autonomous",
      budget: { sprints: 4 + random.below(20) },
      policy: {
        gapsPerGoal: 1 + random.below(2),
        attemptsPerGap: 1 + random.below(2),
        maxRetired: 2,
        maxAborted: 2,
        sprintTimeout: "30m",
      },
    };
    const approval = { type, by: "Ada", mission, pins: { "test/till.js": "0".repeat(64) } };
    if (random.chance(0.5)) criteria.push({ id: "receipt", judge: "The receipt shows the tax." });
    Object.assign(mission, { agent: ["cheap", "strong"].slice(random.below(2)) });
    Object.assign(mission.policy, { parallel: 1 + random.below(3), patience: 2 + random.below(5), outage: "1m" });
    if (random.chance(0.4)) mission.policy.rounds = 1 + random.below(2);
    else if (random.chance(0.7)) mission.policy.maxRetired = undefined;
    mission.policy.proposals = random.pick([undefined, undefined, "judge", "never"]);
    if (random.chance(0.5)) mission.budget.usd = 20;
    return { ...approval, resetBudget: random.chance(0.5) };
  }

  #measurement({ baseline, report }) {
    const random = this.#random;
    const reading = ({ id, target }) => {
      const last = report?.baseline === baseline.id && report.results.find(({ criterion }) => criterion === id);
      if (target) return { criterion: id, value: Math.max(0, (last?.value ?? 4) + random.pick([-3, -1, 0, 0, 1])) };
      return { criterion: id, passed: random.chance(last?.passed ? 0.85 : 0.25) };
    };
    const isRead = ({ review, judge }) => review === undefined && (judge === undefined || random.chance(0.5));
    const results = baseline.criteria.filter(isRead).map(reading);
    return { results, changedPins: random.chance(0.03) ? ["test/till.js"] : [] };
  }

  /** The environment breaks, and is usually back by the next try. */
  #retry(state) {
    const random = this.#random;
    const tried = { setup: !brokenEnvironment(state) || random.chance(0.3), criteria: [] };
    return { type: "tryEnvironment", tries: [tried, tried], output: random.pick(TEXTS), atStart: random.chance(0.2) };
  }

  #close(state) {
    const random = this.#random;
    const { sprints } = state;
    const outcome = random.pick(["done", "done", "done", "failed", "aborted"]);
    const isThrottled = outcome === "aborted" && random.chance(0.4);
    return {
      type: "closeSprint",
      sprint: random.pick(sprints).id,
      outcome,
      note: random.pick(TEXTS),
      usage: { usd: random.below(200) / 100, tokens: random.below(9000) },
      retryAt: isThrottled ? new Date(this.#time + 600_000).toISOString() : undefined,
      ...(random.chance(0.6) &&
        random.pick([
          {},
          { results: this.#measurement(state).results },
          { unfinished: true },
          { changedFiles: false, learned: [random.pick(TEXTS)] },
          { question: random.pick(TEXTS.slice(0, -1)) },
          { interrupted: true },
          { findings: [{ kind: "conflict", files: ["till.js"] }], landed: false },
          this.#changeToChecks(state),
          this.#changeToChecks(state),
        ])),
    };
  }

  /** The gate refuses one that claims to have landed and may not. */
  #changeToChecks(state) {
    const random = this.#random;
    const change = [{ kind: "protected", files: ["test/till.js"] }];
    return {
      proposal: random.chance(0.8) ? random.pick(TEXTS) : undefined,
      checks: {
        [random.pick(["weakenings", "edits"])]: change,
        verdict: { agrees: random.pick([true, true, true, false, null]), reason: random.pick(TEXTS) },
        takesBack: state.proposals?.find(({ standing }) => standing === "conflict")?.sprint,
      },
      pins: this.#movedPin(state),
      landed: random.chance(0.8),
    };
  }

  #movedPin({ baseline }) {
    const [from, to] = [baseline.pins["test/till.js"], String(this.#random.below(10)).repeat(64)];
    return { baseline: baseline.id, files: { "test/till.js": { from, to } } };
  }

  #revert(state, { sprint }) {
    const how = this.#random.chance(0.3) ? { conflicts: ["test/till.js"] } : { pins: this.#movedPin(state) };
    return { type: "revertProposal", sprint, ...how };
  }

  #unblock({ cause, grant, gaps, proposals }) {
    const random = this.#random;
    if (gaps && grant && random.chance(0.4)) return { type: "hint", by: "Ada", text: "Yes", gap: gaps[0] };
    if (grant) return { type: "lift", by: "Ada" };
    if (cause === "stopped") return { type: "resume", by: "Ada" };
    if (cause === "pick-goal") return { type: "deriveGoal", pick: [random.pick(gaps)], by: "Ada" };
    if (proposals) return { type: "accept", all: true, by: "Ada" };
    if (cause === "needs-review") return { type: random.pick(["accept", "reject"]), criterion: gaps[0], by: "Ada" };
    return this.#approval(cause === "pins-changed" ? "newBaseline" : "approve");
  }

  #whim({ goal, sprints, proposals }) {
    const random = this.#random;
    if (proposals && random.chance(0.4))
      return {
        type: random.pick(["accept", "reject"]),
        sprint: random.pick(proposals).sprint,
        reason: "Why 🧾",
        by: "Ada",
      };
    if (random.chance(0.4)) {
      const gap = random.pick(["tests", "errors", "receipt"]);
      return random.pick([
        { type: "hint", by: "Ada", text: "Mind the 🧾", gap: random.pick([gap, undefined]) },
        { type: "clearHints", by: "Ada" },
        { type: "skipGap", by: "Ada", gap },
        { type: "waitToLand", sprint: sprints[0]?.id ?? "none", reason: "An edit is in the way.", files: ["till.js"] },
      ]);
    }
    const note = () => ({ type: "emit", event: "x.note", data: { text: random.pick(TEXTS) } });
    return random.pick([
      note,
      note,
      () => ({ type: "stop", by: "Ada", reason: random.pick(TEXTS) }),
      () => ({ type: "newIntent", gap: goal?.gaps[0].id ?? "tests", reason: random.pick(TEXTS) }),
      () => ({ type: random.pick(["accept", "reject"]), criterion: "wording", by: "Grace" }),
      () => (random.chance(0.4) ? this.#approval("approve") : note()),
    ])();
  }
}
