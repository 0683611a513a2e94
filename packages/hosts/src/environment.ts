/** Our extension sets the last for OMP, which has none of its own. */
const ID_VARIABLES = {
  claude: "CLAUDE_CODE_SESSION_ID",
  codex: "CODEX_THREAD_ID",
  pi: "PI_SESSION_ID",
  omp: "MISSION_SESSION_ID",
};

/** The conversations that this process was started from. A host inside another inherits its variable, so there may be several. */
export function enclosingSessions(): { host: string; session: string }[] {
  return Object.entries(ID_VARIABLES).flatMap(([host, name]) => {
    const session = process.env[name];
    return session ? [{ host, session }] : [];
  });
}
