// Hosts' settings files, which may hold anything. A host complains of a broken one itself, so here it reads as empty.

import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { isFile } from "@mission-ledger/system/files";
import { learnSecretsIn } from "@mission-ledger/system/secrets";
import { parse as parseToml } from "smol-toml";
import stripJsonComments from "strip-json-comments";

export type Table = Record<string, unknown>;

const NAMES_A_KEY = /(?:key|token|secret|password|^access|^refresh)$/i;
const masked = new Set<string>();

export function textOf(path: string): string {
  return isFile(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

export function readSettings(path: string): Table {
  const settings = parseSettings(textOf(path), path.endsWith(".toml") ? "toml" : "json");
  // An agent can read its host's settings, and repeat them.
  for (const key of stringsNamed(settings, NAMES_A_KEY)) maskKey(key, path);
  return settings;
}

/** Has a key masked from now on, unless it only stands for one, as `ollama`, `$MY_KEY` and `MY_KEY` do. */
export function maskKey(key: string, path: string): void {
  if (!/^[\w.~+/=-]{16,}$/.test(key) || /^[A-Z_]+$|^[~./]/.test(key) || masked.has(key)) return;
  masked.add(key);
  learnSecretsIn(path, path.endsWith(".toml") ? `api_key = "${key}"` : JSON.stringify({ apiKey: key }));
}

export function parseSettings(text: string, format: "json" | "toml" = "json"): Table {
  try {
    return tableAt(format === "toml" ? parseToml(text) : JSON.parse(stripJsonComments(text, { trailingCommas: true })));
  } catch {
    return {};
  }
}

export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => tableAt(inner)[key], value);
}

export function tableAt(value: unknown, ...keys: string[]): Table {
  const found = keys.length > 0 ? at(value, ...keys) : value;
  return typeof found === "object" && found !== null && !Array.isArray(found) ? (found as Table) : {};
}

/** A list of strings, or a single one. */
export function stringsAt(value: unknown, ...keys: string[]): string[] {
  return [at(value, ...keys)].flat().filter((one) => typeof one === "string");
}

/** The strings, at any depth, that are under a key of this name. */
export function stringsNamed(value: unknown, name: RegExp, isUnder = false): string[] {
  if (typeof value === "string") return isUnder ? [value] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, one]) => stringsNamed(one, name, isUnder || name.test(key)));
}

export function filtered(table: Table, isKept: (key: string, value: unknown) => boolean): Table {
  return Object.fromEntries(Object.entries(table).filter(([key, value]) => isKept(key, value)));
}

export function without(table: Table, ...keys: string[]): Table {
  return filtered(table, (key) => !keys.includes(key));
}

/** Of a person's MCP servers, only the entries that turn one off, which may be the project's. */
export function disabledServers(servers: Table): Table {
  const disabled = Object.entries(filtered(servers, (_, server) => at(server, "enabled") === false));
  const bare = (server: unknown): Table => filtered(tableAt(server), (key) => /^(enabled|type|command|url)$/.test(key));
  return Object.fromEntries(disabled.map(([name, server]) => [name, bare(server)]));
}

/** A folder, and then each above it. */
export function upFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...upFrom(dirname(folder))];
}

/** Tables are merged and lists are joined. Of other values, the last counts. */
export function merged(...tables: Table[]): Table {
  const all: Table = {};
  for (const [key, value] of tables.flatMap(Object.entries)) {
    const earlier = all[key];
    if (Array.isArray(earlier) && Array.isArray(value)) all[key] = [...earlier, ...value];
    else all[key] = tableAt(value) === value ? merged(tableAt(earlier), value) : value;
  }
  return all;
}
