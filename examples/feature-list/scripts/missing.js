// Prints a line for each feature in features.json that is not finished, with what it lacks.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";

const passes = (test, cwd) => spawnSync(process.execPath, ["--test", test], { cwd }).status === 0;

/** A test that still passes when the function only returns its argument has tested nothing. */
function passesWithoutFeature(name, source, test) {
  const copy = mkdtempSync(join(tmpdir(), "without-feature-"));
  for (const path of ["package.json", "src", "test"]) cpSync(path, join(copy, path), { recursive: true });
  writeFileSync(join(copy, source), `export const ${name} = (text) => text;\n`);
  const passed = passes(test, copy);
  rmSync(copy, { recursive: true });
  return passed;
}

async function whatIsLacking({ name, examples }) {
  const [source, test] = [`src/${name}.js`, `test/${name}.test.js`];
  if (!existsSync(source)) return `there is no ${source}`;
  const feature = (await import(`../${source}`))[name];
  const wrong = examples.find(({ given, gives }) => !isDeepStrictEqual(feature(...given), gives));
  if (wrong) return `it gets this example wrong: ${JSON.stringify(wrong)}`;
  if (!existsSync(test)) return `there is no ${test}`;
  if (!passes(test)) return `${test} fails`;
  return passesWithoutFeature(name, source, test) ? `${test} passes even without the feature` : undefined;
}

for (const feature of JSON.parse(new TextDecoder().decode(readFileSync("features.json")))) {
  const lack = await whatIsLacking(feature).catch((error) => `it throws ${error}`);
  console.log(lack ? `MISSING ${feature.name}: ${lack}` : `ok ${feature.name}`);
}
