import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { findProgram } from "./toolchains.ts";
import { withoutLogins } from "./variables.ts";

// Where the person's package managers download from, by their settings. They are read, and no manager is run, since
// several run a project's code as they start. A sandbox gets a copy of each settings file, without its logins.

interface Manager {
  programs: string[];
  /** Where it downloads from, unless a line of its settings matches `replacedBy`. */
  usual: string[];
  replacedBy: RegExp;
  /** The start of its variables' names. */
  variables: RegExp;
  /** From the home folder. */
  files: string[];
  projectFiles: string[];
}

const MANAGERS: Manager[] = [
  {
    programs: ["npm", "pnpm", "bun", "deno", "corepack"],
    usual: ["registry.npmjs.org"],
    replacedBy: /^(npm_config_)?registry\s*=/i,
    variables: /^(npm_config|pnpm_config|bun_config|corepack)_/i,
    files: [".npmrc", ".config/pnpm/rc", ".bunfig.toml"],
    projectFiles: [".npmrc", "bunfig.toml"],
  },
  {
    programs: ["yarn", "corepack"],
    usual: ["registry.yarnpkg.com", "repo.yarnpkg.com"],
    replacedBy: /^(registry\b|npmRegistryServer|YARN_\w*REGISTRY)/,
    variables: /^YARN_/,
    files: [".yarnrc", ".yarnrc.yml"],
    projectFiles: [".yarnrc", ".yarnrc.yml"],
  },
  {
    programs: ["python3", "pip"],
    usual: ["pypi.org", "files.pythonhosted.org"],
    replacedBy: /^(PIP_)?index[-_]url\s*=(?!.*\/\/pypi\.org)/i,
    variables: /^PIP_/,
    files: ["/etc/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf"],
    projectFiles: ["requirements.txt"],
  },
  {
    programs: ["uv", "poetry", "pdm", "pipenv"],
    usual: ["pypi.org", "files.pythonhosted.org"],
    replacedBy: /^(UV_)?(index[-_]url|default_index)\s*=(?!.*\/\/pypi\.org)/i,
    variables: /^UV_/,
    files: [".config/uv/uv.toml"],
    projectFiles: ["uv.toml", "pyproject.toml", "Pipfile"],
  },
  {
    programs: ["cargo"],
    usual: ["index.crates.io", "static.crates.io"],
    replacedBy: /^replace-with\s*=/,
    variables: /^CARGO_REGISTRIES_/,
    files: [".cargo/config.toml", ".cargo/config"],
    projectFiles: [".cargo/config.toml"],
  },
  {
    programs: ["go"],
    usual: ["proxy.golang.org", "sum.golang.org"],
    replacedBy: /^GOPROXY=(?!.*proxy\.golang\.org)/,
    variables: /^GOPROXY$/,
    files: [".config/go/env"],
    projectFiles: [],
  },
  {
    programs: ["gem"],
    usual: ["rubygems.org", "index.rubygems.org"],
    replacedBy: /^BUNDLE_MIRROR__/,
    variables: /^BUNDLE_MIRROR__/,
    files: [".gemrc"],
    projectFiles: ["Gemfile"],
  },
  {
    programs: ["java"],
    usual: ["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"],
    replacedBy: /<mirrorOf>\*</,
    variables: /^MVNW_REPOURL$/,
    files: [".m2/settings.xml"],
    projectFiles: [],
  },
  {
    programs: ["conda", "mamba", "micromamba", "pixi"],
    usual: ["conda.anaconda.org", "repo.anaconda.com"],
    replacedBy: /^channel_alias:/,
    variables: /^CONDA_CHANNEL/,
    files: [".condarc"],
    projectFiles: [],
  },
  {
    programs: ["dotnet"],
    usual: ["api.nuget.org"],
    replacedBy: /<clear\s*\/>/,
    variables: /^NUGET_SOURCE$/,
    files: [],
    projectFiles: ["nuget.config", "NuGet.Config"],
  },
];

export const PROJECT_FILES = MANAGERS.flatMap(({ projectFiles }) => projectFiles);

/** A line that says where packages come from: a setting, or the next item of a list. */
const NAMES_A_SOURCE =
  /^(?!#|;)(.*(registry|index|mirror|goproxy|channel|find.links|packageSource|<add )|<?url\b|source\b|-\s|\w+:\/\/)/i;
const URL = /\bhttps?:\/\/[^\s"'<>,|\]]+/g;
const LOCAL_PATH =
  /(?:file:\/\/|^(?:cafile|cainfo|cert|find-links|httpsCaFilePath|ssl_verify)\s*[=:]\s*"?)(\/[^\s"']*)/gim;
/** Logins, and what leads to a folder or a proxy that isn't there inside. */
const LEFT_OUT =
  /^.*(token|password|secret|username|_auth|authident|api.?key|otp\b).*[=:].*$|^\W*(key|keyfile|client-cert|(https?.?)?proxy|\w*cache[\w-]*|store-dir|target-dir|GOPATH)["\s]*[=:"].*$/gim;

export interface Registries {
  hosts: string[];
  /** Certificates, and folders of packages. */
  paths: string[];
  /** The person's settings files, as they are inside. */
  files: { path: string; text: string }[];
}

/** `inProject` holds the texts of the project's own settings files, by name. */
export function readRegistries(inProject: Map<string, string>): Registries {
  const found: Registries = { hosts: [], paths: [], files: [] };
  for (const manager of MANAGERS) {
    const files = manager.files.flatMap((name) => settingsFile(resolve(homedir(), name)));
    const variables = Object.entries(process.env).filter(([name]) => manager.variables.test(name));
    const personal = [...files.map(({ text }) => text), ...variables.map(([name, value]) => `${name}=${value}`)];
    const lines = [...personal, ...manager.projectFiles.flatMap((name) => settingsIn(name, inProject.get(name) ?? ""))]
      .flatMap((text) => text.split("\n"))
      .map((line) => line.trim());
    const isUsual = manager.programs.some(findProgram) && !lines.some((line) => manager.replacedBy.test(line));
    const named = lines.filter((line) => NAMES_A_SOURCE.test(line)).flatMap((line) => line.match(URL) ?? []);
    found.hosts.push(...(isUsual ? manager.usual : []), ...named.map(withoutLogins));
    found.paths.push(...Array.from(personal.join("\n").matchAll(LOCAL_PATH), ([, path = ""]) => indexFolder(path)));
    found.files.push(...files);
  }
  return found;
}

/** The rest of a `pyproject.toml` names the project's own pages. */
function settingsIn(name: string, text: string): string[] {
  if (name !== "pyproject.toml") return [text];
  return text.split(/^(?=\[)/m).filter((table) => /^\[+tool\.(uv(\.index|\.pip)?|(poetry|pdm)\.source)\]/.test(table));
}

function settingsFile(path: string): Registries["files"] {
  try {
    const text = readFileSync(path, "utf8").replace(/<(servers|proxies)>.*?<\/\1>/gs, "");
    return [{ path, text: withoutLogins(text).replace(LEFT_OUT, "") }];
  } catch {
    // The manager couldn't read it either.
    return [];
  }
}

/** A local index links to files beside it. */
function indexFolder(path: string): string {
  return /\/simple\/?$/.test(path) ? join(path, "..") : path;
}
