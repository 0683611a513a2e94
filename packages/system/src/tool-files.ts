// What tools leave in a project's folder, by name. It is no part of the project.

/** What package managers install into. */
export const INSTALLED = ["node_modules", ".venv", "venv", ".pnp.cjs", ".bundle", "bower_components"];
/** What tools write as they run. */
export const TOOL_CACHES = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".eslintcache", ".DS_Store"];
export const TOOL_FILES = [...INSTALLED, ...TOOL_CACHES];

/** Whether a path is one of those, or in one. */
export function isToolFile(path: string): boolean {
  return /\.(pyc|tsbuildinfo)$/.test(path) || path.split("/").some((name) => TOOL_FILES.includes(name));
}

/** What package managers write, and people commit. */
export const LOCK_FILE = /(^|\/)([^/]*[.-]lock(b|file|\.json|\.ya?ml)?|npm-shrinkwrap\.json|go\.sum)$/;
