import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { commandsOf, WHAT_MAY_RUN } from "./checks.ts";

/** The type of the entry that tells of a refused request. */
export const REFUSAL_ENTRY = "mission-refusal";

/** A word that the shell expands to nothing but file names. */
const WORD = String.raw`(?:[\w./:=,@%+*?~^-]|'[^']*'|"(?:[^"$\x60\\]|\\.)*")+`;
const ACTS = `["']?(?:-exec|-ok|-delete|-fprint|-fls|--output)`;
const LOOKS = `(?:ls|pwd|cat|head|tail|wc|grep|find|diff|git (?:status|diff|log|show|ls-files))(?: +(?!${ACTS})${WORD})*`;
const OWN_PATH = String.raw`(?![/-]|\S*(?:\.\.|\.git\b|\.mission\b))[\w./@+-]+`;
const MOVES = `(?:mkdir|touch|cp|mv|rm)(?: +-[prRf]+)*(?: +${OWN_PATH})+`;

/** Matches the mission's checks, commands that look or that move the project's files, and chains of those. */
export function allowedCommands(root: string, mission: ApprovedMission | undefined): RegExp {
  const exact = [...commandsOf(mission), `cd ${root}`].map((command) => command.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const one = `(?:${[...exact, LOOKS, MOVES].join("|")})(?: +2>&1| +2>/dev/null)?`;
  return new RegExp(String.raw`^\s*${one}(?: *(?:&&|\|\|?|;|\n) *${one})*\s*$`);
}

/**
 * The source of the extension that pi runs a sprint with. By itself pi runs any command and writes anywhere, and
 * its events leave out the status of a refused request and when to try again.
 */
export function piExtension(root: string, mission: ApprovedMission | undefined, isRestricted: boolean): string {
  const limits = {
    isRestricted,
    root,
    commands: allowedCommands(root, mission).source,
    reason: WHAT_MAY_RUN,
  };
  return String.raw`// Written by mission before each sprint.
import { isAbsolute, relative, resolve } from "node:path";

const { isRestricted, root, commands, reason } = ${JSON.stringify(limits)};

function isProjectFile(path) {
  const within = relative(root, resolve(root, path));
  // pi expands these beginnings before it uses a path.
  return !/^(~|@|file:)/.test(path) && !isAbsolute(within) && !/^(\.\.|\.git|\.mission)([\\/]|$)/.test(within);
}

export default function (pi) {
  pi.on("after_provider_response", ({ status, headers }) => {
    if (status >= 400) pi.appendEntry("${REFUSAL_ENTRY}", { status, retryAfter: headers["retry-after"] });
  });
  if (!isRestricted) return;
  pi.on("tool_call", ({ toolName, input }) => {
    if (["bash", "powershell"].includes(toolName) && !new RegExp(commands).test(input.command)) {
      return { block: true, reason };
    }
    if (["write", "edit"].includes(toolName) && !isProjectFile(input.path)) {
      return { block: true, reason: "Only the project's own files may be changed." };
    }
  });
}
`;
}
