import { fileURLToPath } from "node:url";
import { exec, mapValues, median, sample } from "./measure.mjs";

export const EVENTS = 100_000;
export const MOST_MB = 120;
const PROBE = fileURLToPath(new URL("probe.mjs", import.meta.url));

/** The median `ms` and peak `megabytes` of each case, which is the arguments of `probe`. */
export async function timeReplays(cases, rounds = 5) {
  const runs = await sample(
    mapValues(cases, (args) => () => probe(...args)),
    { rounds, warmups: 0 },
  );
  return mapValues(runs, (each) => mapValues(each[0], (_, key) => median(each.map((run) => run[key]))));
}

export function probe(reader, path, leastEvents = EVENTS) {
  // Through a shell, since on Linux a process starts with the peak memory of the one that forked it.
  const result = JSON.parse(exec("sh", ["-c", '"$@"; exit', "sh", process.execPath, PROBE, reader, path]));
  if (result.events < leastEvents) throw new Error(`${reader} accounted for only ${result.events} events of ${path}.`);
  return result;
}
