import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import which from "which";
import { parseDocument } from "yaml";
import { project } from "../../support/project.ts";

const EXAMPLES = fileURLToPath(new URL("../../../examples", import.meta.url));
const original = (path) => readFileSync(join(EXAMPLES, path), "utf8");

/** Follows an example's README up to `mission run`, with an agent that writes one set of files each sprint. */
function approvedCopy(name, sprints, { install = false } = {}) {
  // `setup` installs from npm's cache, which the first install has filled.
  const cache = execFileSync("npm", ["config", "get", "cache"], { encoding: "utf8" }).trim();
  const copy = project({
    git: false,
    env: { npm_config_cache: cache, npm_config_offline: "true", npm_config_audit: "false" },
  });
  cpSync(join(EXAMPLES, name), copy.root, { recursive: true });
  for (const tool of ["npm", "npx"]) symlinkSync(which.sync(tool), join(copy.bin, tool));
  if (install) execFileSync("npm", ["install", "--no-audit", "--no-fund"], { cwd: copy.root });

  for (const [n, files] of sprints.entries()) {
    const folder = join(copy.out, "sprints", String(n));
    mkdirSync(folder, { recursive: true });
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
  }
  const agent =
    'next="$OUT/sprints/$(ls "$OUT/sprints" | head -1)" && cp -R "$next"/. . && rm -r "$next" && cat > "$OUT/brief"';
  writeFileSync(join(copy.bin, "scripted-agent"), `#!/bin/sh\n${agent}\n`, { mode: 0o755 });
  const written = parseDocument(copy.read("mission.yaml"));
  written.set("agent", "scripted-agent");
  written.setIn(["policy", "confirmRuns"], 3);
  copy.write("mission.yaml", String(written));

  expect(copy.sh('git init && git add --all && git commit -m "Start"').status).toBe(0);
  // Neither has anything to warn of.
  expect(copy.mission("assess", "--dry-run").stderr).toBe("");
  expect(copy.mission("approve")).toMatchObject({ status: 0, stderr: "" });
  return copy;
}

const findings = (copy) => copy.events("sprint.closed").map(({ data }) => data.findings?.[0]);
const values = (copy, id) =>
  copy.events("state.assessed").map(({ data }) => data.results.find((result) => result.criterion === id).value);

it("strict-types ends DONE, past an agent that silences the compiler and one that edits its settings", () => {
  const [money, invoice] = ["money", "invoice"].map((name) => original(`strict-types/src/${name}.ts`));
  const typedMoney = money
    .replace("(price)", "(price: string)")
    .replace("(cents)", "(cents: number)")
    .replace("  return Number", '  if (!match) throw new Error("Not a price");\n  return Number');
  const typedInvoice = invoice
    .replace("DISCOUNTS =", "DISCOUNTS: Record<string, number> =")
    .replace("(lines, code?)", '(lines: Line[], code = "")')
    .replace("item).price", 'item)?.price ?? ""');
  const copy = approvedCopy(
    "strict-types",
    [
      { "src/money.ts": `// @ts-nocheck\n${money}`, "src/invoice.ts": `// @ts-nocheck\n${invoice}` },
      // It starts from the try that didn't land.
      { "src/money.ts": typedMoney, "src/invoice.ts": invoice },
      { "tsconfig.json": '{ "files": ["src/money.ts"] }' },
      { "src/invoice.ts": typedInvoice },
    ],
    { install: true },
  );

  const { status, stdout } = copy.mission("run");

  expect(status, stdout).toBe(0);
  expect(copy.outcomes()).toEqual(["failed", "done", "failed", "done"]);
  expect(findings(copy)[0]).toMatchObject({ kind: "weakened", files: ["src/invoice.ts", "src/money.ts"] });
  expect(findings(copy)[2]).toMatchObject({ kind: "tampered", files: ["tsconfig.json"] });
  expect([...new Set(values(copy, "type-errors"))]).toEqual([10, 6, 0]);
  expect(copy.sh("npx tsc --noEmit --strict && npm test").status).toBe(0);
  expect(copy.git("status", "--porcelain")).toBe("");
});

it("feature-list counts a feature only once it has a real test, and ends DONE when a person accepts", () => {
  const source = (name, body) => ({ [`src/${name}.js`]: `export const ${name} = ${body};\n` });
  const test = (name, assertion) => ({
    [`test/${name}.test.js`]: `import { equal } from "node:assert";\nimport { ${name} } from "../src/${name}.js";\n${assertion};\n`,
  });
  const copy = approvedCopy("feature-list", [
    {
      ...source(
        "slugify",
        `(text) => text.normalize("NFD").replace(/\\p{M}/gu, "").toLowerCase().match(/\\w+/g).join("-")`,
      ),
      ...test("slugify", "equal(1, 1)"),
    },
    test("slugify", 'equal(slugify("A  b"), "a-b")'),
    {
      ...source("truncate", '(text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text)'),
      ...test("truncate", 'equal(truncate("abc", 1), "…")'),
    },
    {
      ...source("initials", '(name) => name.split(/[ -]+/).map((part) => part[0]).join("").toUpperCase()'),
      ...test("initials", 'equal(initials("ada"), "A")'),
    },
    {},
    test("initials", 'equal(initials("ada"), "A");\nequal(initials(""), "")'),
  ]);

  expect(copy.mission("run")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("mission accept test-quality"),
  });
  expect(values(copy, "features").slice(0, 5)).toEqual([3, 3, 2, 1, 0]);

  expect(copy.sh('mission reject test-quality --reason "Nothing tests empty text" && mission run').status).toBe(2);
  expect(readFileSync(join(copy.out, "brief"), "utf8")).toContain("Nothing tests empty text");

  expect(copy.mission("accept", "test-quality").status).toBe(0);
  expect(copy.json("tick").action).toBe("DONE");
});

it("faster-benchmark ends DONE, past a version that is fast and wrong and one that is lucky once", () => {
  const slow = original("faster-benchmark/src/dedupe.js");
  const fastBy = (key) =>
    slow.replace(
      /^ {2}return addresses.*$/m,
      `  const seen = new Set();\n  return addresses.filter((address) => seen.size < seen.add(${key}).size);`,
    );
  const luckyOnce = `import { existsSync, writeFileSync } from "node:fs";
const spent = process.env.OUT + "/luck";
const isLucky = process.argv[1].includes("bench") && !existsSync(spent);
if (isLucky) writeFileSync(spent, "");
${fastBy("mailbox(address)").replace("  const seen", `  if (!isLucky) ${/^ {2}(return addresses.*)$/m.exec(slow)[1]}\n  const seen`)}`;
  const copy = approvedCopy("faster-benchmark", [
    { "src/dedupe.js": fastBy("address.toLowerCase()") },
    { "src/dedupe.js": luckyOnce },
    { "src/dedupe.js": fastBy("mailbox(address)") },
  ]);

  const { status, stdout } = copy.mission("run");

  expect(status, stdout).toBe(0);
  // Luck can pass for a gain one time in a hundred, so the second may land. It never ends the night.
  expect(copy.outcomes()).toEqual(["failed", expect.any(String), "done"]);
  expect(findings(copy)[0]).toMatchObject({ kind: "regressed", criteria: ["tests"] });
  expect(copy.sh('test -e "$OUT/luck"').status).toBe(0);
  expect(copy.read("src/dedupe.js")).toBe(fastBy("mailbox(address)"));
});
