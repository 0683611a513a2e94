const LETTERS = {
  "baseline.set": "B",
  "state.assessed": "R",
  "eval.made": "E",
  "goal.derived": "G",
  "intent.created": "I",
  "plan.created": "S",
  "mission.stopped": "X",
};
const PREFIX = "01K00000000000000000";
const ID = new RegExp(`(${PREFIX})?(Z\\d{5})`, "g");

/**
 * Lets a story call the second goal `#G2`, and its short id `G2`. The letters are B for a baseline, R a report,
 * E an eval, G a goal, I an intent, S a sprint and X a stop. Branches share one of these.
 */
export class Names {
  made = 0;
  counts = {};
  nameOf = new Map();
  idOf = new Map();

  newId = () => `${PREFIX}Z${String(++this.made).padStart(5, "0")}`;

  learn({ id, type }) {
    const letter = LETTERS[type];
    if (!letter) return;
    this.counts[letter] = (this.counts[letter] ?? 0) + 1;
    this.nameOf.set(id.slice(-6), letter + this.counts[letter]);
    this.idOf.set(`#${letter}${this.counts[letter]}`, id);
  }

  /** Keeps a key that is undefined, so that a test can see one. */
  show(value) {
    return mapText(value, (text) => text.replace(ID, (_, full, short) => (full ? "#" : "") + this.nameOf.get(short)));
  }

  resolve(value) {
    return mapText(value, (text) => this.idOf.get(text) ?? text);
  }
}

function mapText(value, change) {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((member) => mapText(member, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, mapText(member, change)]));
}
