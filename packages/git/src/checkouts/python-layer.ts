import {
  appendFileSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { gitTop } from "@mission-ledger/system/git";
import { isInside } from "@mission-ledger/system/paths";
import { hasSucceeded, runProcess } from "@mission-ledger/system/process";
import { globSync } from "tinyglobby";
import type { Repository } from "../repository.ts";
import { relocated } from "./carry.ts";

// pip, Poetry, uv and conda install into whichever environment is active. If that is outside the repository, `setup` or an
// agent would rewrite it, and point its editable installs at a checkout that is soon gone. Yet the checks need the tools in
// it. So each checkout gets a small virtual environment of its own, which is active there: it imports what the person's
// holds, has copies of its scripts, and takes every install. Installers don't remove what is outside the active environment.

const INTERPRETER = /^(python|pypy)[\d.]*t?$/;
const EDITABLE_INSTALL = /\.(pth|egg-link)$|^__editable__.*\.py$/;
/** Python reads `.pth` files in order, and the others may import from the folder that this one adds. */
const FIRST_PATH_FILE = "00-mission-ledger.pth";
const WHERE_PACKAGES_ARE =
  "import site; print(site.getuserbase(), site.getusersitepackages(), *site.getsitepackages(), sep=chr(10))";
const ASKING_LIMIT_MS = 30_000;
const LARGEST_SCRIPT_BYTES = 64 * 1024;

/** The folder of the virtual or conda environment that is active, unless the repository holds it. */
export function outsideEnvironment({ top, main }: Repository): string | undefined {
  const { VIRTUAL_ENV, CONDA_PREFIX, PATH = "" } = process.env;
  // A container's image often has one on the PATH, and never activates it.
  const onPath = PATH.split(delimiter).find((folder) => existsSync(join(folder, "python3")));
  const virtual = [VIRTUAL_ENV, onPath && dirname(onPath)].find((one) => one && existsSync(join(one, "pyvenv.cfg")));
  const active = virtual ?? CONDA_PREFIX;
  const real = active && isAbsolute(active) ? ifExists(() => realpathSync(active)) : undefined;
  return real && active && ![top, main].some((folder) => isInside(folder, real)) ? resolve(active) : undefined;
}

/** The variables that make `layer` active in place of `outside`, whose programs stay on the PATH. */
export function layerVariables(outside: string, layer: string, path = process.env.PATH ?? ""): NodeJS.ProcessEnv {
  const folders = path.split(delimiter);
  const theirs = folders.findIndex((folder) => resolve(folder) === join(outside, "bin"));
  const named = ["UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "PIP_PYTHON", "PIP_PREFIX"].flatMap((name) => {
    const value = process.env[name] ?? "";
    return isAbsolute(value) && isInside(outside, value) ? [[name, join(layer, relative(outside, value))]] : [];
  });
  return {
    ...Object.fromEntries(named),
    ...(process.env.CONDA_PREFIX && { CONDA_PREFIX: layer }),
    ...(existsSync(join(outside, "bin/python")) && { VIRTUAL_ENV: layer }),
    PATH: folders.toSpliced(Math.max(0, theirs), 0, join(layer, "bin")).join(delimiter),
  };
}

/** Makes the environment at `layer`. What led into the person's checkout is made to lead into the one at `top`. */
export function makeLayer(outside: string, layer: string, repository: Repository, top: string): void {
  mkdirSync(join(layer, "bin"), { recursive: true });
  if (process.env.CONDA_PREFIX) {
    // By this file conda knows a folder that it may install into.
    mkdirSync(join(layer, "conda-meta"));
    writeFileSync(join(layer, "conda-meta/history"), "");
  }
  if (!existsSync(join(outside, "bin/python"))) return;

  const settings = ifExists(() => readFileSync(join(outside, "pyvenv.cfg"), "utf8"));
  const overConda = `home = ${join(outside, "bin")}\ninclude-system-site-packages = false\n`;
  writeFileSync(join(layer, "pyvenv.cfg"), settings ?? overConda);
  copyPrograms(outside, layer, { withBinaries: settings !== undefined });

  const sites = globSync("lib/*/site-packages", { cwd: outside, onlyDirectories: true, expandDirectories: false });
  for (const site of sites) {
    copyEditableInstalls(join(outside, site), join(layer, site), repository, top);
    appendFileSync(join(layer, site, FIRST_PATH_FILE), `${resolve(outside, site)}\n`);
  }
}

/**
 * With no environment active, `pip install --user` writes to the person's home, and an editable install leads to their
 * checkout. So a checkout gets a user folder of its own at `base`, which Python reads before the system's packages.
 */
export async function makeUserBase(base: string, repository: Repository, top: string): Promise<void> {
  const { user, sites } = await (asked.get(repository.root) ?? askPython(repository.root));
  const others = globSync("lib/python*/site-packages", {
    cwd: user.base,
    onlyDirectories: true,
    expandDirectories: false,
  });
  for (const site of new Set([...others, ...(user.site ? [user.site] : [])].map((one) => resolve(user.base, one)))) {
    const own = join(base, relative(user.base, site));
    const system = site === user.site ? sites : [];
    for (const from of system) copyEditableInstalls(from, own, repository, top, { onlyOfProject: true });
    if (!existsSync(site)) continue;
    copyEditableInstalls(site, own, repository, top);
    appendFileSync(join(own, FIRST_PATH_FILE), `${site}\n`);
  }
}

interface Installation {
  user: { base: string; site?: string };
  sites: string[];
}

const asked = new Map<string, Promise<Installation>>();

/** In the mission's folder, where a version manager would choose. Python loads nothing of the project's. */
function askPython(root: string): Promise<Installation> {
  const said: Buffer[] = [];
  const folders = (process.env.PATH ?? "").split(delimiter);
  const answer = runProcess({
    command: ["python3", "-ISc", WHERE_PACKAGES_ARE],
    cwd: root,
    env: {
      PATH: folders.filter((folder) => isAbsolute(folder) && !isInside(gitTop(root) ?? root, folder)).join(delimiter),
    },
    limit: { ms: ASKING_LIMIT_MS, clock: "awake" },
    onOutput: (chunk, stream) => stream === "stdout" && said.push(chunk),
  }).then((ending): Installation => {
    const [base, site, ...sites] = hasSucceeded(ending) ? Buffer.concat(said).toString().trim().split("\n") : [];
    return { user: base && site ? { base, site } : { base: join(homedir(), ".local") }, sites };
  });
  asked.set(root, answer);
  return answer;
}

function copyEditableInstalls(
  from: string,
  to: string,
  repository: Repository,
  top: string,
  { onlyOfProject = false } = {},
): void {
  if (!onlyOfProject) mkdirSync(to, { recursive: true });
  const names = (ifExists(() => readdirSync(from)) ?? []).filter((one) => EDITABLE_INSTALL.test(one));
  const files = names.map((name) => ({ name, text: readFileSync(join(from, name), "utf8") }));
  const holderOf = (text: string): string | undefined =>
    [repository.top, repository.main].find((one) => text.includes(one));
  // A `.pth` file may only import the module that names the project.
  const isWanted = (text: string): boolean =>
    holderOf(text) !== undefined ||
    files.some((one) => holderOf(one.text) && text.includes(one.name.replace(/\.py$/, "")));
  for (const { name, text } of files.filter((one) => !onlyOfProject || isWanted(one.text))) {
    mkdirSync(to, { recursive: true });
    writeFileSync(join(to, name), relocated(text, holderOf(text) ?? repository.main, top));
  }
}

/**
 * Copies, since an installer may write through a link. A wheel's binary, such as ruff's, is looked for beside the
 * interpreter. Conda's binaries find their libraries from where they are, so they stay there.
 */
function copyPrograms(outside: string, layer: string, { withBinaries }: { withBinaries: boolean }): void {
  for (const name of readdirSync(join(outside, "bin"))) {
    const [from, to] = [join(outside, "bin", name), join(layer, "bin", name)];
    const stats = ifExists(() => statSync(from));
    if (!stats?.isFile()) continue;
    const text = stats.size <= LARGEST_SCRIPT_BYTES ? readFileSync(from, "utf8") : "";
    // It may spell the environment's path another way, through a link.
    const spelling = [outside, realpathSync(outside)].find((one) =>
      text.includes(withBinaries ? one : `${one}/bin/python`),
    );
    if (INTERPRETER.test(name)) symlinkSync(realpathSync(from), to);
    else if (spelling && !text.includes("\0"))
      writeFileSync(to, relocated(text, spelling, layer), { mode: stats.mode });
    else if (withBinaries) copyFileSync(from, to, constants.COPYFILE_FICLONE);
  }
}
