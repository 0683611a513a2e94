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
 *   shows    for a number: what it reads, of what is left and a source of random shares. Otherwise it passes or fails
 *   isCount  the number counts errors, so work on it lands without a gain
 *   isTuned  the number has no finish line. The task is finished with nine tenths of what can be gained
 *   floor    no agent gets it lower than this
 *   judge    how often its judge says yes wrongly, and no wrongly
 *   flukes   how often it passes although it is not finished, after failing at first
 *   confirm  what the mission says of it
 *   needs    the index of a task that must be finished first
 *   flakes   how often it fails although it is finished
 *   crashes  the agent exits with an error, having done nothing
 *   hard     the cheap agent gets nowhere
 */
export class Project {
  ms = 0;
  sprints = 0;
  usd = 0;
  #seed;
  #streams = new Map();
  #broken = new Set();
  #hasBeenRead = new Set();

  constructor(scenario, seed) {
    this.#seed = seed;
    Object.assign(
      this,
      { breaks: 0, mends: 0.7, outage: 0, setupOutage: 0 },
      scenario(this.luck.bind(this, "setting")),
    );
    const usual = {
      work: 1,
      chance: 0.7,
      gain: () => 1,
      flakes: 0,
      flukes: 0,
      floor: -Infinity,
      readingMs: MEASURE_MS,
    };
    this.tasks = this.tasks.map((task) => ({ ...usual, ...task }));
    /** The files: all that a commit holds, and a revert puts back. */
    this.left = this.tasks.map(({ work }) => work);
  }

  /** A share from 0 to 1. Each subject has its own stream, so the nth try at a task goes alike under every loop. */
  luck(subject) {
    if (!this.#streams.has(subject)) this.#streams.set(subject, new Random(`${this.#seed} ${subject}`));
    return this.#streams.get(subject).below(2 ** 30) / 2 ** 30;
  }

  /** For each task, whether it seems to fail. */
  measure() {
    this.ms += MEASURE_MS;
    return this.tasks.map(({ isTuned }, index) => this.isSetupDown || isTuned || this.read(index, this.left) > 0);
  }

  /** One reading of a task in some files. It seems to pass at 0 or less. */
  read(index, files) {
    const { shows, flakes, flukes, judge } = this.tasks[index];
    const luck = () => this.luck(`reading ${index}`);
    if (shows) return shows(files[index], luck);
    const isFirst = !this.#hasBeenRead.has(index);
    this.#hasBeenRead.add(index);
    const fails = files[index] > 0;
    const errs = fails ? (judge?.wrongYes ?? (isFirst ? 0 : flukes)) : (judge?.wrongNo ?? flakes);
    return Number(fails !== (errs > 0 && luck() < errs));
  }

  /** One start of the agent. It returns what an agent function would. */
  work(index, agent = "strong") {
    const task = this.tasks[index];
    const isDown = this.#isWithin(this.outage);
    this.ms += isDown || task.crashes ? REFUSAL_MS : SPRINT_MS;
    if (isDown || task.crashes) return { outcome: "aborted" };

    const { usd, skill } = AGENTS[agent];
    this.sprints += 1;
    this.usd += usd;
    const isAble = !(this.left[task.needs] > 0) && !(task.hard && agent === "cheap");
    const chance = this.#broken.has(index) ? this.mends : task.chance;
    if (isAble && this.luck(`try ${index}`) < chance * skill) {
      const left = this.left[index] - task.gain(this.left[index], this.luck(`gain ${index}`));
      this.left[index] = Math.max(left, task.floor);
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
    return this.tasks.every(({ chance, crashes, floor, isTuned, work }, index) => {
      const enough = isTuned ? work / 10 : Math.max(0, floor);
      return this.left[index] <= enough || chance === 0 || crashes;
    });
  }

  /** Whether DONE would be true. */
  get isMet() {
    return this.tasks.every(({ isTuned, work }, index) => (isTuned ? this.left[index] < work : this.left[index] <= 0));
  }

  get isSetupDown() {
    return this.#isWithin(this.setupOutage);
  }

  #isWithin(outage) {
    return this.ms >= OUTAGE_STARTS_MS && this.ms < OUTAGE_STARTS_MS + outage;
  }
}

const times = (count, task) => Array.from({ length: count }, (_, index) => task?.(index) ?? {});
const passing = (count) => times(count, () => ({ work: 0 }));
const one = (task) => ({ tasks: [{ chance: 0.9, shows: (left) => Math.max(0, left), ...task }] });

/** Bell-shaped noise with a standard deviation of 3, by the Box-Muller transform. */
const noisy = (left, luck) => left + 3 * Math.sqrt(-2 * Math.log(1 - luck())) * Math.cos(2 * Math.PI * luck());
const benchmark = (task) => one({ work: 30, chance: 0.6, gain: (_, share) => 5 * share, shows: noisy, ...task });
const tuning = (task) => one({ isTuned: true, work: 30, floor: 0, chance: 0.6, shows: noisy, ...task });
const unmended = (task) => ({ tasks: [{ chance: 0, flukes: 0.8, readingMs: 2000, ...task }] });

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
  "A long tail": () => one({ isCount: true, work: 300, gain: (left, share) => Math.ceil(left * 0.25 * share) }),
  "A count rises first": () =>
    one({
      isCount: true,
      work: 90,
      gain: (_, share) => Math.ceil(16 * share),
      shows: (left) => (left === 90 ? 12 : Math.max(0, left)),
    }),
  "A noisy benchmark": () =>
    one({ work: 25, chance: 0.6, gain: (_, share) => 4 * share, shows: (left, luck) => left + 8 * (luck() - 0.5) }),
  "A flaky test": () => ({ tasks: [...times(10), { work: 0, flakes: 0.15 }] }),
  "Sprints break things": () => ({ tasks: [...times(10), ...passing(5)], breaks: 0.2 }),
  "Breaks are beyond repair": () => ({ tasks: [...times(10), ...passing(5)], breaks: 0.05, mends: 0 }),
  "A 3-hour outage": () => ({ tasks: times(10), outage: 180 * MINUTE }),
  // It outlasts the default patience, so a loop that never stops should win it.
  "A long shot, 4% a try": () => ({ tasks: [{ chance: 0.04 }] }),
  "An 8-hour outage": () => ({ tasks: times(10), outage: 480 * MINUTE }),
};

/** Projects in which a measurement can mislead. */
export const LUCK = {
  "Noise, target within reach": () => benchmark({ floor: -6 }),
  "Noise, target just out of reach": () => benchmark({ floor: 1 }),
  "A flake, never mended": () => unmended({}),
  "The same, with `confirm: 30`": () => unmended({ confirm: 30 }),
  "An unreliable judge": () => ({ tasks: times(6, () => ({ judge: { wrongYes: 0.1, wrongNo: 0.3 } })) }),
  "`setup` is down for 3 hours": () => ({ tasks: times(10), setupOutage: 180 * MINUTE }),
  "Tuning, small gains": () => tuning({}),
  "Tuning, pure noise": () => tuning({ chance: 0 }),
};

/** Ten features, of which `count` are beyond the cheap agent. */
export const withHard = (count) => () => ({ tasks: times(10, (index) => ({ hard: (index * 7) % 10 < count })) });
