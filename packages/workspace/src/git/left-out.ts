// What is neither fingerprinted, nor dirty, nor committed with the code.

export function isMissionRecord(path: string): boolean {
  return path.startsWith(".mission/") || path.includes("/.mission/");
}

/** While untracked. So `nohup mission run &` and `mission run > night.log` don't outdate their own reports. */
export function isLog(path: string): boolean {
  return /(^|\/)nohup\.out$|\.log$/.test(path);
}

/** The folders that lead to a path, outermost first, each ending in a slash. */
export function foldersOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index + 1));
}
