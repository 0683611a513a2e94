import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { archiveName, archiveText, type Verdict } from "@mission-ledger/session/archive";
import type { DataOf } from "@mission-ledger/session/events";
import { closeSession } from "@mission-ledger/session/gates";
import type { SessionState } from "@mission-ledger/session/state";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { failingIf, gradeIfEnded } from "./goal.ts";
import { record } from "./record.ts";
import type { Session } from "./session.ts";
import { readSettings } from "./settings.ts";
import { localZone } from "./zone.ts";

/** The page is written first: if the archive can't take it, the session is still open and can be closed again. */
export async function close(
  session: Session,
  closing: DataOf<"session.closed">,
): Promise<{ state: SessionState; archive: string }> {
  const folder = readSettings(session.root).archive;
  let archive = "";
  const state = await record(session, async (before, write, now) => {
    const decision = closeSession(
      before,
      write,
      closing,
      await failingIf(closing.outcome === "achieved", session, before),
    );
    if (!decision.ok) return decision;
    const closed = { ...closing, at: now };
    archive ||= freePath(join(folder ?? ownArchive(session), archiveName(before, closed, localZone)));
    mkdirSync(dirname(archive), { recursive: true });
    writeFileSync(archive, archiveText(before, closed, await verdictsOf(session), localZone));
    return decision;
  });
  await gradeIfEnded(session, state);
  return { state, archive };
}

function ownArchive({ folder }: Session): string {
  return new LocalFolder(dirname(folder.path)).place("archive");
}

function freePath(name: string): string {
  for (let copy = 1; ; copy += 1) {
    const path = copy === 1 ? `${name}.md` : `${name}-${copy}.md`;
    if (!existsSync(path)) return path;
  }
}

/** Those given on the present goal. */
function verdictsOf({ ledger }: Session): Promise<Verdict[]> {
  return ledger.history<Verdict[]>({
    start: () => [],
    add(verdicts, event) {
      if (event.type === "goal.set") verdicts.length = 0;
      if (event.type === "retro.answered") verdicts.push({ ...event.data, at: event.ts });
    },
  });
}
