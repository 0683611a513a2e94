import { Random } from "../../test/simulator/random.ts";

export const MINUTE = 60_000;
const SPRINT_MS = 15 * MINUTE;
const MEASURE_MS = MINUTE;
const REFUSAL_MS = 5000;
const OUTAGE_STARTS_MS = 90 * MINUTE;

export const AGENTS = { cheap: { usd: 0.3, skill: 0.75 }, strong: { usd: 1.5, skill: 1 } };

/**
 * A simulated repository, agent and clock. Each task is one criterion:
 *
 *   work     how many units it has left at the start; 0 for a check that passes already
 *   chance   that a sprint on it gets anywhere
 *   gain     the units that such a sprint takes off, of what is left and a random share
 *   shows    for a number: what it reads, of what is left and a random share. Otherwise it passes or fails
 *   needs    the index of a task that must be finished first
 *   flakes   how often it fails although it is finished
 *   crashes  the agent exits with an error, having done nothing
 *   hard     the cheap agent gets nowhere
 */
export class Project {
  ms = 0;
  sprints = 0;
  measurements = 0;
  usd = 0;
  #seed;
  #streams = new Map();
  #broken = new Set();

  constructor(scenario, seed) {
    this.#seed = seed;
    Object.assign(this, { breaks: 0, mends: 0.7, outage: 0 }, scenario(this.luck.bind(this, "setting")));
    this.tasks = this.tasks.map((task) => ({ work: 1, chance: 0.7, gain: () => 1, flakes: 0, ...task }));
    /** The files: all that a commit holds, and a revert puts back. */
    this.left = this.tasks.map(({ work }) => work);
  }

  /** A share from 0 to 1. Each subject has its own stream, so the nth try at a task goes alike under every loop. */
  luck(subject) {
    if (!this.#streams.has(subject)) this.#streams.set(subject, new Random(`${this.#seed} ${subject}`));
    return this.#streams.get(subject).below(2 ** 30) / 2 ** 30;
  }

  /** For each task, 0 if it seems to pass. */
  measure() {
    this.ms += MEASURE_MS;
    this.measurements += 1;
    return this.tasks.map(({ shows, flakes }, index) => {
      const left = this.left[index];
      if (shows) return Math.max(0, shows(left, this.luck(`reading ${index}`)));
      return left > 0 || (flakes > 0 && this.luck(`reading ${index}`) < flakes) ? 1 : 0;
    });
  }

  /** One start of the agent. It returns what an agent function would. */
  work(index, agent = "strong") {
    const task = this.tasks[index];
    const isDown = this.ms >= OUTAGE_STARTS_MS && this.ms < OUTAGE_STARTS_MS + this.outage;
    this.ms += isDown || task.crashes ? REFUSAL_MS : SPRINT_MS;
    if (isDown || task.crashes) return { outcome: "aborted" };

    const { usd, skill } = AGENTS[agent];
    this.sprints += 1;
    this.usd += usd;
    const isAble = !(this.left[task.needs] > 0) && !(task.hard && agent === "cheap");
    const chance = this.#broken.has(index) ? this.mends : task.chance;
    if (isAble && this.luck(`try ${index}`) < chance * skill) {
      this.left[index] -= task.gain(this.left[index], this.luck(`gain ${index}`));
    }
    if (this.luck("breaks") < this.breaks) this.#breakOneBut(index);
    const isMidway = !task.shows && this.left[index] < task.work;
    return { usd, unfinished: this.left[index] > 0 && this.luck("says") < (isMidway ? 0.75 : 0.15) };
  }

  #breakOneBut(index) {
    const finished = this.left.flatMap((left, other) => (left <= 0 && other !== index ? [other] : []));
    const victim = finished[Math.floor(this.luck("victim") * finished.length)];
    if (victim === undefined) return;
    this.left[victim] = 1;
    this.#broken.add(victim);
  }

  /** Whether all that any agent could do is done, in truth. */
  get isFinished() {
    return this.tasks.every(({ chance, crashes }, index) => this.left[index] <= 0 || chance === 0 || crashes);
  }
}

const times = (count, task) => Array.from({ length: count }, (_, index) => task?.(index) ?? {});
const passing = (count) => times(count, () => ({ work: 0 }));
const one = (task) => ({ tasks: [{ chance: 0.9, shows: (left) => left, ...task }] });

/** Ten tasks in a hidden order, each of which needs the one before with the chance `share`. */
function dependent(luck, share) {
  const order = times(10, (index) => ({ index, place: luck() })).sort((a, b) => a.place - b.place);
  const tasks = times(10);
  for (let at = 1; at < 10; at++) if (luck() < share) tasks[order[at].index].needs = order[at - 1].index;
  return { tasks };
}

export const SCENARIOS = {
  "10 features, 70% a try": () => ({ tasks: times(10) }),
  "10 features, 30% a try": () => ({ tasks: times(10, () => ({ chance: 0.3 })) }),
  "3 to 5 sprints each": (luck) => ({ tasks: times(10, () => ({ work: 3 + Math.floor(3 * luck()), chance: 0.9 })) }),
  "One is impossible": (luck) => {
    const which = Math.floor(10 * luck());
    return { tasks: times(10, (index) => (index === which ? { chance: 0 } : {})) };
  },
  "One crashes the agent": (luck) => {
    const which = Math.floor(10 * luck());
    return { tasks: times(10, (index) => ({ crashes: index === which })) };
  },
  "Some need others": (luck) => dependent(luck, 0.4),
  "All in a hidden order": (luck) => dependent(luck, 1),
  "A long tail": () => one({ work: 300, gain: (left, share) => Math.ceil(left * 0.25 * share) }),
  "A count rises first": () =>
    one({ work: 90, gain: (_, share) => Math.ceil(16 * share), shows: (left) => (left === 90 ? 12 : left) }),
  "A noisy benchmark": () =>
    one({ work: 25, chance: 0.6, gain: (_, share) => 4 * share, shows: (left, share) => left + 8 * (share - 0.5) }),
  "A flaky test": () => ({ tasks: [...times(10), { work: 0, flakes: 0.15 }] }),
  "Sprints break things": () => ({ tasks: [...times(10), ...passing(5)], breaks: 0.2 }),
  "Breaks are beyond repair": () => ({ tasks: [...times(10), ...passing(5)], breaks: 0.05, mends: 0 }),
  "A 3-hour outage": () => ({ tasks: times(10), outage: 180 * MINUTE }),
};

/** These outlast the default `patience` and `outage`, so a loop that never stops should win them. */
export const PAST_THE_LIMITS = {
  "A long shot, 4% a try": () => ({ tasks: [{ chance: 0.04 }] }),
  "An 8-hour outage": () => ({ tasks: times(10), outage: 480 * MINUTE }),
};

/** Ten features, of which `count` are beyond the cheap agent. */
export const withHard = (count) => () => ({ tasks: times(10, (index) => ({ hard: (index * 7) % 10 < count })) });
