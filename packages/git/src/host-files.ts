// What agent hosts load from the folder that they start in.

export const INSTRUCTIONS = [
  ...["AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "QWEN.md"],
  ...["CONTEXT.md", "copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules", ".goosehints"],
];
/** These can hold permissions, hooks and tools. */
export const SETTINGS = [
  ...[".agents", ".claude", ".codex", ".pi", ".omp", ".gemini", ".qwen", ".opencode", ".cursor", ".windsurf"],
  ...[".mcp.json", "opencode.json", "opencode.jsonc", ".geminiignore", ".aider.conf.yml"],
];
export const HOSTS_FILES = [...INSTRUCTIONS, ...SETTINGS];

/** What a host keeps beside its settings, and makes again. */
const NOT_SETTINGS =
  /(?:^|\/)(?:node_modules|\.git|\.gitignore|\.claude\/worktrees|\.pi\/(?:sessions|npm|git))(?:\/|$)/;
const PROSE = /\.mdc?$|\/(?:skills|prompts|commands)\//;
/** The front matter with which a skill or a sub-agent gives itself more. */
const GRANTS = /^\uFEFF?---[\s\S]*?^["']?(?:allowed-tools|permissions?|permissionMode|hooks|mcpServers)["']?\s*:/m;

export function isHostsFile(path: string): boolean {
  return path.split("/").some((name) => HOSTS_FILES.includes(name)) && !NOT_SETTINGS.test(path);
}

/** Whether a change to this file could let an agent do more. */
export function canWiden(path: string, text: string): boolean {
  return path.split("/").some((name) => SETTINGS.includes(name)) && (!PROSE.test(path) || GRANTS.test(text));
}
