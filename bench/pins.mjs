// Protected files are hashed as a stream, so their size costs time and no memory.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, node } from "./support/measure.mjs";
import { repository } from "./support/project.mjs";
import { amountRow } from "./support/table.mjs";

const TARGET_MB = 150;
/** With CRLF, which a pin leaves out, so that the slower path is taken. */
const MEGABYTE = Buffer.alloc(1_000_000, "a line of a large fixture\r\n");

export default function pins() {
  const { root, write } = repository({});
  write(".gitignore", "data/\npeak*\n");
  write("data/large.csv", "");
  for (let written = 0; written < 1000; written++) appendFileSync(join(root, "data/large.csv"), MEGABYTE);
  write("mission.yaml", 'mission: Pin it\ncriteria: [{ id: a, check: "true" }]\nprotect: [data/large.csv]\n');
  write(
    "peak.cjs",
    'process.on("exit", () => require("fs").writeFileSync("peak", String(process.resourceUsage().maxRSS)));',
  );
  node(["--require", "./peak.cjs", CLI, "baseline", "new", "--by", "Ada"], { cwd: root });
  const megabytes = (Number(readFileSync(join(root, "peak"), "utf8")) * 1024) / 1e6;
  return [{ title: "Pinning", rows: [amountRow("peak memory to pin a file of 1 GB", megabytes, "MB", TARGET_MB)] }];
}
