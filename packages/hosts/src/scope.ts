import picomatch from "picomatch";

/** A folder's name stands for all that is in it, and an empty scope for everything. */
export function inScope(scope: string[]): (path: string) => boolean {
  const globs = scope.map((glob) => glob.replace(/^\.\/|\/+$/g, "").replace(/^\.?$/, "**"));
  const matches = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => scope.length === 0 || matches(path);
}
