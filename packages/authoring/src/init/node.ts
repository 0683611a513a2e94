import { existsSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { isJson } from "@mission-ledger/core/json";
import { isSame } from "@mission-ledger/core/same";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { packageScripts } from "@mission-ledger/measure/files-behind";
import { folderWith, nearest } from "@mission-ledger/system/files";
import picomatch from "picomatch";
import { isOnPath, JUNIT, LINT, type Proposal, type Survey, TESTS } from "./survey.ts";

interface Manager {
  name: string;
  exec: string;
  locks: string[];
  /** With a lock file, and without. */
  install: [locked: string, unlocked: string];
  /** Runs a script in each package of a workspace that has it. */
  inEach?: string;
}

const NPM: Manager = {
  name: "npm",
  exec: "npx --no-install",
  locks: ["package-lock.json", "npm-shrinkwrap.json"],
  install: ["npm ci", "npm install --no-package-lock"],
  inEach: "npm run --workspaces --if-present",
};
const MANAGERS: Manager[] = [
  {
    name: "pnpm",
    exec: "pnpm exec",
    locks: ["pnpm-lock.yaml"],
    install: ["pnpm install --frozen-lockfile", "pnpm install"],
    inEach: "pnpm --recursive run",
  },
  // Later versions take it for `--immutable`.
  { name: "yarn", exec: "yarn", locks: ["yarn.lock"], install: ["yarn install --frozen-lockfile", "yarn install"] },
  {
    name: "bun",
    exec: "bun run",
    locks: ["bun.lock", "bun.lockb"],
    install: ["bun install --frozen-lockfile", "bun install"],
  },
  NPM,
];

/** Each criterion takes the first of its scripts that can serve as a check. The build is first, since tests may need it. */
const SCRIPTS = [
  { id: "build", title: "It builds", names: ["build"] },
  { ...TESTS, names: ["test", "test:ci", "test:run", "test:unit", "tests"] },
  {
    id: "types",
    title: "No type errors",
    names: ["typecheck", "type-check", "check-types", "check:types", "test:types", "tsc"],
  },
  { ...LINT, names: ["lint", "lint:check", "lint:ci", "check"] },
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
/** One command, and then something that hides its exit status. */
const HIDDEN_TOOL =
  /^\s*(?!echo\b|cd\b)([^|;&'"]*?[^|;&\s'"])(?:\s+2>&1)?(?:\s*(?:\|\s*(?:tail|head|tee|cat)\b[^|;&]*|(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^|;&]*)))+\s*$/;
const CONFIGS: [tool: RegExp, files: string[]][] = [
  [/\bvitest\b/, ["vitest.config.*", "vitest.workspace.*"]],
  [/\bjest\b/, ["jest.config.*"]],
  [/\bmocha\b/, [".mocharc.*"]],
  [/\beslint\b/, ["eslint.config.*", ".eslintrc*", ".eslintignore"]],
  [/\bprettier\b/, ["prettier.config.*", ".prettierrc*", ".prettierignore"]],
  [/\bplaywright\b/, ["playwright.config.*"]],
];
const DELEGATES = /^\s*(?:npm|pnpm|yarn|bun)(?: run| run-script)?(?: -s| --silent)? ([\w:.-]+)\s*$/;
/** A script that only runs the one of its name in each package of a workspace. */
const IN_EACH =
  /^\s*(?:npm (?:run )?[\w:-]+ (?:--workspaces|-ws)(?: --if-present)?|pnpm (?:-r|--recursive)(?: run)? [\w:-]+)\s*$/;
const INSTALLED_TOOL = /^(?:vitest|jest|mocha|ava|eslint|prettier|biome|playwright|tsc)(?=\s|$)/;
const NEEDS_INSTALL = /"(?:(?:dev|optional)D|d)ependencies"\s*:\s*\{\s*"|"workspaces"/;
/** Without these, jest-junit names a suite after its first test, and leaves out a file that won't load. */
const JEST_JUNIT = `JEST_JUNIT_OUTPUT_FILE=${JUNIT} JEST_JUNIT_SUITE_NAME={filepath} JEST_JUNIT_ADD_FILE_ATTRIBUTE=true JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true`;

export function proposeForNode(survey: Survey): Proposal | undefined {
  if (!survey.has("package.json")) return undefined;
  const manifest = survey.read("package.json");
  const scripts = packageScripts(survey.root);
  /** A script that only runs another is that other one. */
  const followed = (name: string, left = scripts.size): string => {
    const other = DELEGATES.exec(scripts.get(name) ?? "")?.[1] ?? "";
    const hasHooks = scripts.has(`pre${name}`) || scripts.has(`post${name}`);
    return scripts.has(other) && !hasHooks && left > 0 ? followed(other, left - 1) : name;
  };
  const { manager, folder, manifests } = installOf(survey);
  const members = isWorkspace(survey, survey.root) ? survey.matching(/\/(?:package|tsconfig)\.json$/) : [];
  const installed = folderWith(survey.root, "node_modules", ".pnp.cjs");
  const missingTool = (script = ""): string | undefined => {
    const [tool] = INSTALLED_TOOL.exec(script) ?? [];
    const isDeclared = new RegExp(
      `"(?:@[\\w-]+/)?${tool === "tsc" ? "typescript" : tool}(?:/test)?"\\s*:\\s*"[^"a-z]*(?:[\\d*]|latest|catalog|workspace|npm|file)`,
    ).test(manifests);
    const isThere = !tool || isDeclared || folderWith(survey.root, `node_modules/.bin/${tool}`) || isOnPath(tool);
    return isThere ? undefined : tool;
  };
  // Until something is installed, a tool may yet come with another package.
  const whyUnfit = (script = ""): string | undefined =>
    installed && missingTool(script)
      ? `needs ${missingTool(script)}, which is not installed`
      : UNFIT.find(([pattern]) => pattern.test(script))?.[1];
  const notes: string[] = [];
  const criteria = SCRIPTS.flatMap(({ id, title, names }): Criterion[] => {
    const present = [...new Set(names.filter((name) => scripts.has(name)).map((name) => followed(name)))];
    const name = present.find((one) => !whyUnfit(scripts.get(one)));
    const doubtful = name && missingTool(scripts.get(name));
    if (doubtful)
      notes.push(`The ${name} script needs ${doubtful}, which is not installed, nor listed in package.json.`);
    const inMembers = members
      .filter((path) => path.endsWith("/package.json"))
      .flatMap((path) => packageScripts(join(survey.root, dirname(path))).get(names[0] ?? "") ?? []);
    const isInEach = name === undefined || (name === names[0] && IN_EACH.test(scripts.get(name) ?? ""));
    if (isInEach && manager.inEach && inMembers.length > 0 && !inMembers.some((script) => whyUnfit(script)))
      return [membersCriterion({ id, title }, `${manager.inEach} ${names[0]}`, inMembers, manifests)];
    if (name !== undefined) {
      const script = scripts.get(name) ?? "";
      const tool = scripts.has(`pre${name}`) ? undefined : HIDDEN_TOOL.exec(script)?.[1];
      if (tool) notes.push(`The ${name} script can't fail, so the check runs \`${tool}\` itself.`);
      // `bun test` is bun's own runner, not the script.
      const command = `${manager.name}${name === "test" && manager.name !== "bun" ? "" : " run"} ${name}`;
      const start = tool ? `PATH="node_modules/.bin:$PATH" ${tool}` : command;
      return [scriptCriterion({ id, title }, start, tool ?? script, manifests)];
    }
    notes.push(...present.map((one) => `The ${one} script is left out, since it ${whyUnfit(scripts.get(one))}.`));
    if (id !== "types" || !survey.has("tsconfig.json") || !manifests.includes('"typescript"')) return [];
    // A tsconfig.json that only lists other projects checks nothing without --build.
    const flags = /"files"\s*:\s*\[\s*\]/.test(survey.read("tsconfig.json")) ? "--build" : "--noEmit";
    return [typeErrors(`${manager.exec} tsc ${flags}`)];
  });
  const needsInstall = NEEDS_INSTALL.test(manifests) || isWorkspace(survey, folder);
  if (!isJson(manifest)) notes.push("package.json is not valid JSON, so its scripts could not be read.");
  else if (needsInstall && !installed && !survey.top)
    notes.push(`The dependencies are not installed. Run \`${manager.name} install\` first.`);
  if (/^jest\b/.test(scripts.get("test") ?? "") && !manifests.includes('"jest-junit"'))
    notes.push("With jest-junit installed, each failing test would be counted, and none could be skipped unseen.");
  const configs = CONFIGS.flatMap(([tool, files]) => (tool.test(manifest + survey.read(...members)) ? files : []));
  const folders = new Set(members.map((path) => posix.dirname(path)));
  const ofMembers = survey.files.filter(
    (path) => folders.has(posix.dirname(path)) && picomatch.isMatch(posix.basename(path), configs, { dot: true }),
  );
  const [locked, unlocked] = manager.install;
  const isLocked = manager.locks.some((lock) => survey.isShared(join(folder, lock)));
  return {
    criteria,
    settings: [
      "package.json",
      ".npmrc",
      ...survey.matching(/^tsconfig[^/]*\.json$/),
      ...configs,
      ...members,
      ...ofMembers,
    ],
    setup: needsInstall ? [survey.fromTop(folder, isLocked ? locked : unlocked)] : [],
    outputs: survey.has("node_modules") ? ["node_modules"] : [],
    notes,
  };
}

/** A package in a workspace is installed from the workspace's folder, by its manager. */
function installOf(survey: Survey): { manager: Manager; folder: string; manifests: string } {
  const { root, top } = survey;
  const hasLock = (folder: string, { locks }: Manager): boolean => locks.some((lock) => existsSync(join(folder, lock)));
  const isOwnProject = MANAGERS.some((manager) => hasLock(root, manager));
  const found = nearest(root, (folder) => folder === top || isWorkspace(survey, folder));
  const folder = !isOwnProject && found !== undefined && isWorkspace(survey, found) ? found : root;
  const manifests = survey.read(...new Set([join(folder, "package.json"), join(root, "package.json")]));
  const declared =
    /"packageManager"\s*:\s*"(\w+)@/.exec(manifests)?.[1] ??
    (existsSync(join(folder, "pnpm-workspace.yaml")) ? "pnpm" : undefined);
  const manager = MANAGERS.find((one) => (declared ? one.name === declared : hasLock(folder, one))) ?? NPM;
  return { manager, folder, manifests };
}

function isWorkspace(survey: Survey, folder: string): boolean {
  return (
    existsSync(join(folder, "pnpm-workspace.yaml")) ||
    /"workspaces"\s*:/.test(survey.read(join(folder, "package.json")))
  );
}

function scriptCriterion(named: Criterion, command: string, script: string, manifests: string): Criterion {
  const withArgs = (args: string): string => `${command}${command.startsWith("npm ") ? " --" : ""} ${args}`;
  const runsOnly = (tool: string): boolean =>
    new RegExp(String.raw`^(?:npx )?${tool}(?:\s[^&|;]*)?$`).test(script.trim());
  if (named.id === "types" && runsOnly("(?:tsc|vue-tsc|tsgo)")) return typeErrors(command);
  // Another format, or some number of warnings that may stay, and the count would not be the script's verdict.
  if (runsOnly("eslint") && !/ (?:-f|--format|-o|--output-file|--max-warnings[ =][1-9])/.test(script)) {
    const count = String.raw`^\s+\d+:\d+\s+${script.includes("--max-warnings") ? "(error|warning)" : "error"}\s`;
    const description = "Fix what it finds. An eslint-disable comment is not a fix.";
    return { ...named, description, measure: command, count, invalid: "eslint", target: "== 0" };
  }
  if (/\breact-scripts test\b/.test(script)) return { ...named, check: withArgs("--watchAll=false") };
  // Added arguments go to the script's last command. A runner that stops early would seem to have lost tests.
  // Mocha takes the last reporter that it is given.
  const options = script.replace(/(\bmocha\b.*) --reporter[ =]\w+/, "$1");
  const last =
    named.id !== "tests" || /reporter|outputFile|--bail|NODE_OPTIONS|\bcd /.test(options)
      ? ""
      : (script.split("&&").at(-1) ?? "");
  const endsIn = (runner: string): boolean =>
    new RegExp(String.raw`^\s*(?:cross-env |npx |pnpm (?:exec )?|yarn |\w+=\S+ )*${runner}(?:\s[^|;]*)?$`).test(last);
  const reported = (check: string): Criterion => ({ ...named, check, junit: JUNIT });
  if (endsIn("vitest")) return reported(withArgs(`--reporter=junit --outputFile=${JUNIT}`));
  if (endsIn("jest") && manifests.includes('"jest-junit"'))
    return reported(`${JEST_JUNIT} ${withArgs("--reporters=jest-junit")}`);
  if (endsIn("mocha") && !/ -[Rb]\b/.test(last))
    return reported(withArgs(`--reporter xunit --reporter-option output=${JUNIT}`));
  // Node takes no option after a test file's name.
  if (endsIn(String.raw`(?:node|tsx)(?: \S+)* --test`))
    return reported(
      `NODE_OPTIONS="$NODE_OPTIONS --test-reporter=junit --test-reporter-destination=${JUNIT}" ${command}`,
    );
  return { ...named, check: command };
}

/** Where every package would be measured in one way, so is the workspace. */
function membersCriterion(named: Criterion, command: string, scripts: string[], manifests: string): Criterion {
  // pnpm would stop at the first package that fails, and the others' tests would seem to be lost.
  const toTheEnd = command.replace("pnpm --recursive", "pnpm --recursive --no-bail");
  const [first, ...rest] = scripts.map((script) => scriptCriterion(named, toTheEnd, script, manifests));
  if (!first?.junit || !rest.every((one) => isSame(one, first))) return { ...named, check: command };
  return { ...first, junit: `**/${first.junit}` };
}

function typeErrors(measure: string): Criterion {
  const description = "Fix the types. A cast to any or a @ts-ignore is not a fix.";
  return {
    id: "types",
    title: "No type errors",
    description,
    measure,
    count: "error TS",
    invalid: "tsc",
    target: "== 0",
  };
}
