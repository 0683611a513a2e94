import { userInfo } from "node:os";
import { askGitSync } from "@mission-ledger/system/git";

/** Who is typing: git's user.name, or else the login name. */
export function defaultPerson(cwd: string): string {
  return askGitSync(cwd, ["config", "user.name"])?.trim() || process.env.USER || loginName();
}

function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return "unknown";
  }
}
