import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { folderWith } from "@mission-ledger/system/files";
import { packageScripts } from "../unprotected.ts";
import type { Proposal, Survey } from "./survey.ts";

const MANAGERS = [
  { name: "pnpm", exec: "pnpm exec", locks: ["pnpm-lock.yaml"] },
  { name: "yarn", exec: "yarn", locks: ["yarn.lock"] },
  { name: "bun", exec: "bun run", locks: ["bun.lock", "bun.lockb"] },
];
const NPM = { name: "npm", exec: "npx --no-install" };

/** Each criterion takes the first of its scripts that can serve as a check. The build is first, since tests may need it. */
const SCRIPTS = [
  { id: "build", title: "It builds", names: ["build"] },
  { id: "tests", title: "The tests pass", names: ["test", "test:ci", "test:run", "test:unit", "tests"] },
  {
    id: "types",
    title: "No type errors",
    names: ["typecheck", "type-check", "check-types", "check:types", "test:types", "tsc"],
  },
  { id: "lint", title: "The linter finds nothing", names: ["lint", "lint:check", "lint:ci", "check"] },
  {
    id: "format",
    title: "The code is formatted",
    names: ["format:check", "check:format", "fmt:check", "prettier:check"],
  },
];
const UNFIT: [pattern: RegExp, why: string][] = [
  [/no test specified|^\s*(?:echo [^&|;]*|true|exit 0)?\s*$/, "checks nothing"],
  [/--watch(?:All)?(?![\w=-])|\b(?:tsc|mocha|rollup)\b[^&|;]* -w\b|\bvitest watch\b|\bnodemon\b/, "never ends"],
  [/--(?:fix|write)(?![\w-])/, "rewrites files"],
];
const CONFIGS: [tool: RegExp, files: string[]][] = [
  [/\bvitest\b/, ["vitest.config.*", "vitest.workspace.*"]],
  [/\bjest\b/, ["jest.config.*"]],
  [/\bmocha\b/, [".mocharc.*"]],
  [/\beslint\b/, ["eslint.config.*", ".eslintrc*", ".eslintignore"]],
  [/\bprettier\b/, ["prettier.config.*", ".prettierrc*", ".prettierignore"]],
  [/\bplaywright\b/, ["playwright.config.*"]],
];

export function proposeForNode(survey: Survey): Proposal | undefined {
  if (!survey.has("package.json")) return undefined;
  const manifest = survey.read("package.json");
  const scripts = packageScripts(survey.root);
  const manager = managerOf(survey, manifest);
  const whyUnfit = (name: string): string | undefined =>
    UNFIT.find(([pattern]) => pattern.test(scripts.get(name) ?? ""))?.[1];
  const notes: string[] = [];
  const criteria = SCRIPTS.flatMap(({ id, title, names }): WrittenCriterion[] => {
    const present = names.filter((name) => scripts.has(name));
    const name = present.find((one) => !whyUnfit(one));
    if (name !== undefined) return [scriptCriterion({ id, title }, manager.name, name, scripts.get(name) ?? "")];
    notes.push(...present.map((one) => `The ${one} script is left out, since it ${whyUnfit(one)}.`));
    if (id !== "types" || !survey.has("tsconfig.json") || !manifest.includes('"typescript"')) return [];
    // A tsconfig.json that only lists other projects checks nothing without --build.
    const flags = /"files"\s*:\s*\[\s*\]/.test(survey.read("tsconfig.json")) ? "--build" : "--noEmit";
    return [typeErrors(`${manager.exec} tsc ${flags}`)];
  });
  if (!isJson(manifest)) notes.push("package.json is not valid JSON, so its scripts could not be read.");
  else if (
    /"(?:devD|d)ependencies"\s*:\s*\{\s*"/.test(manifest) &&
    !folderWith(survey.root, "node_modules", ".pnp.cjs")
  )
    notes.push(`The dependencies are not installed. Run \`${manager.name} install\` first.`);
  const members =
    /"workspaces"/.test(manifest) || survey.has("pnpm-workspace.yaml")
      ? survey.matching(/\/(?:package|tsconfig)\.json$/)
      : [];
  const configs = CONFIGS.flatMap(([tool, files]) => (tool.test(manifest) ? files : []));
  return {
    criteria,
    settings: ["package.json", ".npmrc", ...survey.matching(/^tsconfig[^/]*\.json$/), ...configs, ...members],
    outputs: survey.has("node_modules") ? ["node_modules"] : [],
    notes,
  };
}

function managerOf(survey: Survey, manifest: string): typeof NPM {
  const declared = /"packageManager"\s*:\s*"(\w+)@/.exec(manifest)?.[1];
  return MANAGERS.find(({ name, locks }) => (declared ? name === declared : survey.has(...locks))) ?? NPM;
}

function scriptCriterion(named: WrittenCriterion, manager: string, name: string, script: string): WrittenCriterion {
  // `bun test` is bun's own runner, not the script.
  const command = name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`;
  if (named.id === "types" && /^(?:vue-)?tsc\b[^&|;]*$/.test(script)) return typeErrors(command);
  const once = /\breact-scripts test\b/.test(script) ? `${manager === "npm" ? " --" : ""} --watchAll=false` : "";
  return { ...named, check: command + once };
}

function typeErrors(measure: string): WrittenCriterion {
  const description = "Fix the types. A cast to any or a @ts-ignore is not a fix.";
  return { id: "types", title: "No type errors", description, measure, count: "error TS", target: "== 0" };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
