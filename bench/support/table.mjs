import { execSync } from "node:child_process";
import { availableParallelism, cpus, loadavg, totalmem, type } from "node:os";

export function number(value) {
  return value.toLocaleString("en-US", value < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** A time as a multiple of its floor's, both in milliseconds. Without a `target` it is only reported. */
export function ratioRow(what, ms, floorMs, target) {
  const ratio = ms / floorMs;
  return [what, `${number(ms)} ms`, `${ratio.toFixed(2)}×`, verdict(ratio, target)];
}

/** An amount in its own unit, such as MB. Without a `target` it is only reported. */
export function amountRow(what, amount, unit, target) {
  return [what, `${number(amount)} ${unit}`, "", verdict(amount, target)];
}

function verdict(value, target) {
  return target === undefined ? "" : `≤${number(target)}${value <= target ? "" : " **missed**"}`;
}

/** `floor` says what the ratios are multiples of. */
export function tableText({ title, floor, rows }) {
  const head = [title, "Median", floor ? `× ${floor}` : "", "Target"];
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [line(head), "|---|--:|--:|---|", ...rows.map(line)].join("\n");
}

export function machine() {
  const git = /[\d.]+/.exec(execSync("git --version", { encoding: "utf8" }));
  const hardware = `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  const software = `${type()} ${process.arch}, Node ${process.versions.node}, git ${git}`;
  return `Machine: ${hardware}, ${software}. Load average at the start: ${loadavg()[0].toFixed(1)}.`;
}
