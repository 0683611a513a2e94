import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { ifExists, isExecutable } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Home } from "../home.ts";
import { pinOfFile } from "../pin-hash.ts";
import { checkPins } from "../pins.ts";
import { MISSION_FILE } from "../root.ts";
import { bare, stepsTo } from "./ignored-files.ts";

export const COPIES = "protected";
/** Removing a link that stood in for a folder uncovers more files to put back. */
const MOST_ROUNDS = 3;

interface KeptFile {
  pin: string;
  mode: number;
}

/** The protected files and the mission file, as a sprint found them. Their contents are kept by pin. */
export interface KeptFiles {
  approval: string;
  baseline: string;
  files: [path: string, file: KeptFile][];
  /** Those of the files, and of the folders above them, that were symbolic links. */
  links: string[];
}

export function keepFiles({ root }: Home, { approval, baseline }: ApprovedState, safe: LocalFolder): KeptFiles {
  const paths = [...new Set([MISSION_FILE, ...Object.keys(baseline.pins), ...checkPins(root, baseline).changed])];
  const files = paths.flatMap((path): KeptFiles["files"] => {
    const full = join(root, path);
    const pin = pinOfFile(full);
    if (pin === undefined) return [];
    if (!existsSync(join(safe.path, COPIES, pin)))
      copyFileSync(full, safe.place(join(COPIES, pin)), constants.COPYFILE_FICLONE);
    return [[path, { pin, mode: statSync(full).mode }]];
  });
  const links = [...new Set(paths.flatMap(stepsTo).map(bare))].filter((step) =>
    ifExists(() => lstatSync(join(root, step)))?.isSymbolicLink(),
  );
  return { approval: approval.id, baseline: baseline.id, files, links };
}

/** Puts back what the agent changed, after saving its versions in `saveIn` under `local/`. Returns the paths. */
export async function restoreFiles(home: Home, kept: KeptFiles, safe: LocalFolder, saveIn: string): Promise<string[]> {
  const { root, local } = home;
  const { approval, baseline } = await home.ledger.state();
  if (!approval || !baseline) return [];
  const before = new Map(kept.files);
  const found = await home.missionFile();
  const isMissionApproved = approval.id !== kept.approval && "digest" in found && found.digest === approval.digest;
  // What a person approved meanwhile is what belongs there now.
  const rightPin = (path: string): string | undefined =>
    baseline.id === kept.baseline || path === MISSION_FILE ? before.get(path)?.pin : baseline.pins[path];

  const placeFor = (path: string): string => local.place(join(saveIn, path.replaceAll("../", "parent/")));
  const touched = new Set<string>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const suspects = new Set([...checkPins(root, baseline).changed, ...(isMissionApproved ? [] : [MISSION_FILE])]);
    const wrong = [...suspects].filter((path) => pinOfFile(join(root, path)) !== rightPin(path));
    if (wrong.length === 0) break;
    for (const path of wrong.filter((one) => !touched.has(one) && pinOfFile(join(root, one)) !== undefined))
      copyFileSync(join(root, path), placeFor(path), constants.COPYFILE_FICLONE);
    for (const path of wrong) {
      const pin = rightPin(path);
      const copy = pin && join(safe.path, COPIES, pin);
      // With no copy of a newly approved version, the file stays, and the next report is void.
      if (copy !== undefined && !existsSync(copy)) continue;
      touched.add(path);
      // A link that the agent made is removed, never followed: it could lead anywhere.
      for (const step of stepsTo(path)
        .map(bare)
        .filter((one) => !kept.links.includes(one))) {
        const stats = ifExists(() => lstatSync(join(root, step)));
        if (!stats || (stats.isDirectory() && step !== path)) continue;
        // A folder in a file's place, or a file in a folder's, has not been saved yet.
        if (stats.isSymbolicLink() || (stats.isFile() && step === path)) rmSync(join(root, step));
        else if (copy !== undefined) renameSync(join(root, step), placeFor(`${step}.in-the-way`));
      }
      if (copy !== undefined) putBack(copy, join(root, path), before.get(path)?.mode);
    }
  }
  // A pin is of content alone, but a script that can no longer run is as changed as an edited one.
  for (const [path, { mode }] of baseline.id === kept.baseline ? kept.files : []) {
    const now = statSync(join(root, path), { throwIfNoEntry: false })?.mode ?? mode;
    if (isExecutable(now) === isExecutable(mode)) continue;
    chmodSync(join(root, path), mode);
    touched.add(path);
  }
  return [...touched].sort();
}

function putBack(copy: string, path: string, mode: number | undefined): void {
  mkdirSync(dirname(path), { recursive: true });
  copyFileSync(copy, path, constants.COPYFILE_FICLONE);
  if (mode !== undefined) chmodSync(path, mode);
}
