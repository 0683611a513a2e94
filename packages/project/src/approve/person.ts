import { userInfo } from "node:os";
import { askGit } from "@mission-ledger/system/git";

/** Who is typing: git's user.name, or else the login name. */
export async function defaultPerson(cwd: string): Promise<string> {
  return (await askGit(cwd, ["config", "user.name"]))?.trim() || process.env.USER || loginName();
}

function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return "unknown";
  }
}
