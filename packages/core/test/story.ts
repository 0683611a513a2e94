import { eventWriter, foldOrder } from "@mission-ledger/core/event";
import { emptyPast, remember } from "@mission-ledger/core/past";
import { needsPast } from "@mission-ledger/core/references";
import { criterionState, initialState } from "@mission-ledger/core/state";
import { tick } from "@mission-ledger/tick/tick";
import { decide } from "../src/gates/decide.ts";
import { apply } from "../src/reduce/apply.ts";
import { Names } from "./names.ts";

export const START = "2027-01-04T00:00:00.000Z";
export const minutesIn = (minutes) => new Date(Date.parse(START) + minutes * 60_000).toISOString();

/** A mission that has been written and not yet approved. `values` are measured against the target `== 0`. */
export function draft({
  failing = ["lint"],
  passing = [],
  values = {},
  reviews = [],
  judged = [],
  step,
  mission,
  ...policy
} = {}) {
  const night = new Story();
  const criteria = [
    ...[...failing, ...passing].map((id) => ({ id })),
    ...Object.keys(values).map((id) => ({ id, target: "== 0", step })),
    ...reviews.map((id) => ({ id, review: "Is it clear?" })),
    ...judged.map((id) => ({ id, judge: "It is clear." })),
  ];
  night.mission = { mission: "Tidy up", criteria, policy, ...mission };
  return night.change({ breaks: failing, fixes: passing, values });
}

/** A mission that is approved, measured and evaluated. */
export function story(setting) {
  return draft(setting).approve().look();
}

/** Under these, a retired goal's gaps wait for a person, and so do three retired goals in a row. */
export const ONE_ROUND = { rounds: 1, maxRetired: 3, attemptsPerGap: 3 };

export function oneRound(setting) {
  return story({ ...ONE_ROUND, ...setting });
}

/** A ledger in memory, and the world that it measures. Its verbs throw if a gate refuses them. */
export class Story {
  names = new Names();
  events = [];
  state = initialState();
  past = emptyPast();
  now = START;
  world = {};
  mission;
  latest = [];

  /** Asks a gate and appends nothing. Like a real ledger, it gives the past only if that is needed. */
  ask(input, circumstances) {
    const command = this.names.resolve(input);
    const past = needsPast(this.state, command ?? {}) ? this.past : undefined;
    return decide(this.state, command, { now: this.now, newId: this.names.newId, past, ...circumstances });
  }

  do(type, fields, circumstances) {
    const decision = this.ask({ type, ...fields }, circumstances);
    if (!decision.ok) throw new Error(`${type} was refused: ${decision.problems.map(({ message }) => message)}`);
    return this.append(decision.events);
  }

  /** Why a command is refused, one line a problem. Empty if it would be accepted. */
  refusal(type, fields, circumstances) {
    const { problems = [] } = this.ask({ type, ...fields }, circumstances);
    return this.names.show(problems).map(asLine).join("\n");
  }

  codes(type, fields, circumstances) {
    return this.ask({ type, ...fields }, circumstances).problems?.map(({ code }) => code) ?? [];
  }

  /** An event that no gate made, as another writer might leave one. */
  forge(type, data, envelope) {
    const write = eventWriter(this.state.seq, { now: this.now, newId: this.names.newId });
    return this.append([{ ...write({ role: "supervisor" }, type, this.names.resolve(data)), ...envelope }]);
  }

  append(events) {
    for (const event of events) this.names.learn(event);
    this.latest = events;
    return this.replay(events);
  }

  replay(events) {
    for (const event of events) {
      this.events.push(event);
      apply(this.state, event);
      remember(this.past, event);
    }
    return this;
  }

  /** Another checkout that holds these events, by default all of this one's. */
  branch(events = this.events) {
    const { names, now, mission } = this;
    return Object.assign(new Story(), { names, now, mission, world: { ...this.world } }).replay(events);
  }

  merge(other) {
    return this.branch([...new Set([...this.events, ...other.events])].sort(foldOrder));
  }

  /** What the last command wrote. */
  get wrote() {
    return this.names.show(this.latest.map(({ type, actor, data }) => [type, actor.name ?? actor.role, data]));
  }

  /** The data of the last event written. */
  get data() {
    return this.names.show(this.latest.at(-1).data);
  }

  /** The state, with names for ids. */
  get shown() {
    return this.names.show(this.state);
  }

  /** What the state holds of a criterion. */
  of(id) {
    return criterionState(this.state, id);
  }

  /** The criteria whose records have this field. */
  having(field) {
    return this.state.criteria.filter((one) => one[field] ?? one.measured?.[field]).map(({ id }) => id);
  }

  get gaps() {
    return this.state.goal.gaps.map(({ id }) => id);
  }

  at(now) {
    this.now = now;
    return this;
  }

  later(seconds) {
    return this.at(new Date(Date.parse(this.now) + seconds * 1000).toISOString());
  }

  hint(gap, text = "Use semicolons") {
    return this.do("hint", { by: "Ada", text, gap });
  }

  skip(gap) {
    return this.do("skipGap", { by: "Ada", gap });
  }

  /** The gap of each sprint so far, skips aside. */
  get worked() {
    const gapOf = new Map(this.events.map(({ id, data }) => [id, data.gap]));
    return this.plans.map(({ intent }) => gapOf.get(intent));
  }

  get plans() {
    const plans = this.events.filter(({ type, ts, data }) => type === "plan.created" && data.expires !== ts);
    return plans.map(({ data }) => data);
  }

  change({ fixes = [], breaks = [], values = {} } = {}) {
    for (const id of breaks) this.world[id] = false;
    for (const id of fixes) this.world[id] = true;
    Object.assign(this.world, values);
    return this;
  }

  get results() {
    return Object.entries(this.world).map(([criterion, reading]) =>
      typeof reading === "number" ? { criterion, value: reading } : { criterion, passed: reading },
    );
  }

  approve(fields) {
    return this.do("approve", { by: "Ada", mission: this.mission, ...fields });
  }

  newBaseline(fields) {
    return this.do("newBaseline", { by: "Ada", mission: this.mission, ...fields });
  }

  lift(goal) {
    return this.do("lift", { by: "Ada", goal });
  }

  assess(fields) {
    return this.do("assess", { results: this.results, ...fields });
  }

  /** Measures and evaluates, after any change by hand. */
  look(changes, fields) {
    return this.change(changes).assess(fields).do("evaluate");
  }

  derive(fields) {
    return this.do("deriveGoal", fields);
  }

  /** A sprint that nobody has measured yet. */
  attempt(closing) {
    return this.do("startSprint").do("closeSprint", closing);
  }

  sprint(changes, closing) {
    return this.attempt(closing).look(changes);
  }

  abort(closing) {
    return this.sprint({}, { outcome: "aborted", ...closing });
  }

  /** Spends the goal's sprints to no effect. */
  exhaust() {
    return this.follow(({ action }) => action === "RETIRE_GOAL");
  }

  retire() {
    return this.exhaust().do("retireGoal").do("evaluate");
  }

  close() {
    return this.do("closeGoal").do("evaluate");
  }

  /** The next step, with names for ids. */
  next(observed) {
    return this.names.show(tick(this.state, { now: this.now, ...observed }));
  }

  /** Takes tick's steps until there is none, or `until` one. `agent(gap, world)` gives a sprint's changes. */
  follow(until = () => false, agent = () => ({})) {
    for (let steps = 0; steps < 500; steps++) {
      const step = tick(this.state, { now: this.now });
      if (!step.command || until(step)) return this;
      this.do(step.command.type, { ...step.command, ...(step.action === "ASSESS" && { results: this.results }) });
      if (step.action === "SPRINT") this.change(agent(step.gap, this.world)).do("closeSprint");
    }
    throw new Error("The loop did not end.");
  }

  /** Goes on to the next sprint, through goals and waits, closes it so, and measures. */
  turn(closing, changes) {
    const untilSprint = ({ action }) => action === "SPRINT";
    const { until } = this.follow(untilSprint).next();
    if (until) this.at(until);
    return this.sprint(changes, closing);
  }

  turns(count, closing) {
    for (let turn = 0; turn < count; turn++) this.turn(closing);
    return this;
  }

  /** Takes tick's steps, and leaves each sprint open. */
  fill(observed) {
    for (let step = this.next(observed); step.command; step = this.next(observed))
      this.do(step.command.type, { ...step.command, ...(step.action === "ASSESS" && { results: this.results }) });
    return this;
  }

  /** Closes the open sprint on a gap. */
  finish(gap, closing, changes) {
    const sprint = this.state.sprints.find((one) => one.gap === gap).id;
    return this.do("closeSprint", { sprint, ...closing }).change(changes);
  }

  run(agent) {
    return this.follow(undefined, agent);
  }

  count(type) {
    return this.events.filter((event) => event.type === type).length;
  }
}

function asLine({ code, message, hint }) {
  return `${code}: ${message}${hint === undefined ? "" : ` → ${hint}`}`;
}
