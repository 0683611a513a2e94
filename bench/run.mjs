// npm run bench [quick | section…]
// A section is a file beside this one. Its default export resolves to tables: [{ title, floor, rows }].
import { execSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { machine, tableText } from "./support/table.mjs";

/** These take a few minutes together, and install nothing. `sprint` needs a sandbox that works. */
const QUICK = ["commands", "hooks", "replay", "append", "merges", "sprint", "pins"];

const place = (name) => (QUICK.includes(name) ? QUICK.indexOf(name) : QUICK.length);
const sections = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".mjs") && file !== "run.mjs")
  .map((file) => file.slice(0, -".mjs".length))
  .sort((one, other) => place(one) - place(other) || one.localeCompare(other));
const asked = process.argv.slice(2).flatMap((name) => (name === "quick" ? QUICK : name));
const unknown = asked.filter((name) => !sections.includes(name));
if (unknown.length > 0) {
  console.error(`There is no section ${unknown.join(" or ")}. There are: quick, ${sections.join(", ")}.`);
  process.exit(64);
}

// Otherwise Ctrl-C would skip the exit handlers that remove scratch folders.
process.on("SIGINT", () => process.exit(130));
execSync("node scripts/ensure-built.mjs", {
  cwd: fileURLToPath(new URL("..", import.meta.url)),
  stdio: ["ignore", 2, 2],
});

console.log(machine());
for (const name of asked.length > 0 ? asked : sections) {
  console.error(`Measuring ${name}…`);
  try {
    const { default: measure } = await import(`./${name}.mjs`);
    for (const table of await measure()) console.log(`\n${tableText(table)}`);
  } catch (error) {
    console.error(`The section ${name} failed:`, error);
    process.exitCode = 1;
  }
}
