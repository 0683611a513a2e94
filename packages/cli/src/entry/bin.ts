#!/usr/bin/env node
// Loads the CLI's chunks with V8's bytecode from earlier runs, since compiling them takes longer than most commands.
// Node 20 has no `module.enableCompileCache`.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

interface Chunk {
  exports: object;
  source: Buffer;
  script: Script;
  isCached: boolean;
}

/** V8 refuses bytecode made under other flags. Kept apart, a shell's and an agent host's don't replace each other's. */
const FLAGS = `${process.execArgv}${process.env.NODE_OPTIONS ?? ""}`;
/** Bytecode is code, so it lies only where the code does: never in a project, nor in a folder that others can write. */
const CACHE = join(__dirname, "bytecode", `${process.version}-${process.arch}-${FLAGS.length}`);

const chunks = new Map<string, Chunk>();

function load(name: string): object {
  if (!name.startsWith("./")) return require(name);
  const loaded = chunks.get(name);
  if (loaded) return loaded.exports;
  const filename = join(__dirname, name);
  const source = readFileSync(filename);
  const cachedData = bytecodeOf(name, source);
  const script = new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    filename,
    ...(cachedData && { cachedData }),
  });
  const chunk: Chunk = { exports: {}, source, script, isCached: script.cachedDataRejected === false };
  chunks.set(name, chunk);
  script.runInThisContext()(chunk.exports, load, chunk, filename, __dirname);
  return chunk.exports;
}

/** A cache file starts with its source, since V8 itself compares only the length. */
function bytecodeOf(name: string, source: Buffer): Buffer | undefined {
  try {
    const kept = readFileSync(join(CACHE, name));
    return source.equals(kept.subarray(0, source.length)) ? kept.subarray(source.length) : undefined;
  } catch {
    return undefined;
  }
}

/** At exit, and for every chunk if one was new, since V8 compiles a function only when it first runs. */
function keepBytecode(): void {
  if ([...chunks.values()].every(({ isCached }) => isCached)) return;
  const draft = join(CACHE, `${process.pid}.tmp`);
  try {
    // What root left in somebody's install, they could not remove.
    if (process.getuid && process.getuid() !== statSync(__dirname).uid) return;
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(join(CACHE, "../.gitignore"), "*\n");
    for (const [name, { source, script }] of chunks) {
      writeFileSync(draft, Buffer.concat([source, script.createCachedData()]), { flush: true });
      renameSync(draft, join(CACHE, name));
    }
  } catch {
    // In a read-only install every run compiles afresh.
  }
}

process.on("exit", keepBytecode);
load("./main.cjs");
