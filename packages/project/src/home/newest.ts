import { listMissions } from "./find.ts";
import type { Home } from "./home.ts";

/** The finished mission that was last worked on, of those that can be reached from a folder. */
export async function newestArchive(near: Home): Promise<Home | undefined> {
  const archives = (await listMissions(near.root)).filter(({ archive }) => archive !== undefined);
  const dated = archives.map(async (place) => {
    const home = near.at(place);
    const read = await home.ledger.read();
    // A damaged one must not be passed over.
    return { home, ts: "code" in read ? "~" : ((read.value.report ?? read.value.approval)?.ts ?? "") };
  });
  return (await Promise.all(dated)).sort((one, other) => (one.ts < other.ts ? 1 : -1))[0]?.home;
}
