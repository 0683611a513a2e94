// A file's name need not be UTF-8. Where that matters, a path is git's bytes, one to a character.

export function toText(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

export function toBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export function onDisk(top: string, path: string): Buffer {
  return Buffer.from(`${toBytes(top)}/${path}`, "latin1");
}

/** A path as a line for git's `--stdin-paths`, whatever is in it. */
export function pathLine(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replace(/\n/g, "\\n")}"\n`;
}
