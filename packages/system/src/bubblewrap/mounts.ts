import { existsSync, lstatSync, realpathSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { isInside } from "../paths.ts";
import { folderIn, placeIn, unlinkedFile } from "../untrusted.ts";

// A sandbox starts from an empty root, and mounts go on it from the shallowest to the deepest. Of two at one path, the
// later wins. Bubblewrap makes each mount point as the person, and may follow a link on the way, so a mount point in a
// folder that code inside has written to is made here first.

export type Mount =
  /** One of the person's files or folders, read-only. */
  | { kind: "shown"; at: string; isFolder: boolean }
  /** A file of ours, read-only, in place of the person's. */
  | { kind: "replaced"; at: string; from: string }
  /** A folder of ours. Nothing of the person's is shown in a checkout, since that would hide its files. */
  | { kind: "writable" | "checkout"; at: string; from: string }
  /** An empty folder in memory. One that is `hidden` is there only to cover what would be shown. */
  | { kind: "empty" | "hidden"; at: string }
  | { kind: "link"; at: string; to: string };

/** Under the name that it is known by, and the one that it really has. */
export function shown(path: string): Mount[] {
  const real = existsSync(path) && realpathSync(path);
  if (!real) return [];
  const isFolder = lstatSync(real).isDirectory();
  return [...new Set([real, path])].map((at) => ({ kind: "shown", at, isFolder }));
}

/** A mount, and the one that it is made in. */
export type Placed = Mount & { under: Mount | undefined };

/** In order, without those that would add nothing or can't be made. */
export function arranged(mounts: Mount[]): Placed[] {
  const depth = ({ at }: Mount): number => (at === "/" ? 0 : at.split("/").length);
  const placed: Placed[] = [];
  for (const mount of mounts.toSorted((one, other) => depth(one) - depth(other))) {
    const under = placed.findLast(({ at }) => at === "/" || isInside(at, mount.at));
    if (under?.kind === "checkout" || under?.kind === "link") continue;
    if (under?.kind !== "shown") {
      if (mount.kind !== "hidden") placed.push({ ...mount, under });
    } else if (mount.kind !== "shown" && existsSync(mount.at)) placed.push({ ...mount, under });
  }
  return placed;
}

/** Bubblewrap's arguments. It also readies the mount points, so nothing may be running in these folders. */
export function mountArguments(mounts: Placed[]): string[] {
  return mounts.flatMap((mount) => {
    const { at, under } = mount;
    if (under?.kind === "writable") makeMountPoint(under.from, relative(under.at, at), mount);
    switch (mount.kind) {
      case "shown":
        return ["--ro-bind-try", at, at];
      case "replaced":
        return ["--ro-bind", mount.from, at];
      case "link":
        return ["--symlink", mount.to, at];
      case "writable":
      case "checkout":
        return ["--bind", mount.from, at];
      default:
        return ["--tmpfs", at];
    }
  });
}

function makeMountPoint(top: string, name: string, mount: Mount): void {
  const isFile = mount.kind === "replaced" || (mount.kind === "shown" && !mount.isFolder);
  if (!isFile) folderIn(top, name);
  else if (!unlinkedFile(top, name)) writeFileSync(placeIn(top, name), "");
}
