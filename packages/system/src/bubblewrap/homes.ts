import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { unlinkedPath } from "../untrusted.ts";
import type { Mount } from "./mounts.ts";

// The home folder inside. A checkout has one of its own, since some tools keep what `setup` installs there, by the
// project's path, and every checkout has the same path. Only the folders of downloads are shared between checkouts.

export const PNPM_STORE = ".local/share/pnpm/store";
const DOWNLOADS = [
  ...[".npm", PNPM_STORE, ".yarn/berry", ".bun/install/cache", ".cargo/registry", ".cargo/git", "go/pkg"],
  ...[".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages", ".conda/pkgs", ".gem/specs"],
  ...["pnpm", "yarn", "node/corepack", "node-gyp", "deno", "pip", "uv", "pypoetry/cache", "pypoetry/artifacts"].map(
    (name) => `.cache/${name}`,
  ),
  ...[".cache/go-build", ".cache/composer", ".cache/pre-commit"],
];
/** Where tools install. An agent host reads no settings from these. */
const INSTALLED = [".cache", ".local", ".cargo", ".gem", ".virtualenvs", ".hex", ".mix", ".pub-cache", "go"];

export function downloadMounts(folder: string): Mount[] {
  return DOWNLOADS.map((name) => {
    const from = join(folder, name.replaceAll("/", "-").replace(/^\./, ""));
    mkdirSync(from, { recursive: true });
    return { kind: "writable", at: join(homedir(), name), from };
  });
}

/** An agent's home is new, and has what `setup` installed in the checkout's, wherever the two don't meet. */
export function homeMounts(ofCheckout: string | undefined, ofAgent: string | undefined): Mount[] {
  const from = ofAgent ?? ofCheckout;
  if (from === undefined) return [{ kind: "empty", at: homedir() }];
  mkdirSync(from, { recursive: true });
  const installed = (name: string): Mount[] => {
    const there = ofCheckout && ofAgent && unlinkedPath(ofCheckout, `${name}/.`);
    if (!there || !existsSync(`${there}/`)) return [];
    if (!existsSync(join(from, name))) return [{ kind: "writable", at: join(homedir(), name), from: there }];
    return unlinkedPath(from, name) ? readdirSync(there).flatMap((entry) => installed(join(name, entry))) : [];
  };
  return [{ kind: "writable", at: homedir(), from }, ...INSTALLED.flatMap(installed)];
}
