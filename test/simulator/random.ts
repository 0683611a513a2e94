import { hash } from "node:crypto";

/** Choices that depend on nothing but the seed. */
export class Random {
  #prefix;
  #draws = 0;

  constructor(seed) {
    this.#prefix = `${seed} `;
  }

  /** A whole number from 0 up to, and not including, `limit`. */
  below(limit) {
    return Math.floor((hash("sha1", this.#prefix + this.#draws++, "buffer").readUInt32BE() / 2 ** 32) * limit);
  }

  chance(share) {
    return this.below(1000) < share * 1000;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  shuffled(items) {
    return items
      .map((item) => ({ item, place: this.below(2 ** 32) }))
      .sort((one, other) => one.place - other.place)
      .map(({ item }) => item);
  }
}
