import { join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { totalUsage } from "@mission-ledger/core/budget";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import { withMovedPins } from "@mission-ledger/core/moved-pins";
import { proposalOf } from "@mission-ledger/core/proposals";
import type { CheckChange, CheckReview } from "@mission-ledger/core/schema/check-change";
import type { Usage } from "@mission-ledger/core/schema/fields";
import type { Finding } from "@mission-ledger/core/schema/finding";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Measurement } from "@mission-ledger/engine/workspace";
import { type CheckRun, keptRun } from "@mission-ledger/measure/check-runs";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { type ChangedFile, changedFiles } from "./guards/changed-files.ts";
import { type CheckChanges, checkChangesOf } from "./guards/check-changes.ts";
import type { Candidate, Entry } from "./journal.ts";
import type { Measurer } from "./measuring.ts";
import { pinsMovedBy } from "./moved-pins.ts";
import type { Run } from "./run.ts";

// What a candidate does to the checks, in three steps. Before it is measured: the pins that it would move. After: what
// the guards find. And if core's ruling asks for it: the judge's verdict. Each goes into the journal, with what it is
// about, so that neither a kill nor a wait to land repeats one.

/** The close must fit one line of the ledger. */
const MOST_PIN_BYTES = MAX_LINE_BYTES / 2;

export class CheckReviewer {
  readonly #run: Run;
  readonly #measurer: Measurer;

  constructor(run: Run, measurer: Measurer) {
    this.#run = run;
    this.#measurer = measurer;
  }

  /** Finds the pins that it would move, and says if they are too many. Those that differ on the tip are the person's to accept. */
  async findPins(
    entry: Entry,
    candidate: Candidate,
    state: ApprovedState,
    known: Measurement,
  ): Promise<Finding | undefined> {
    const of = `${state.baseline.id} ${candidate.commit}`;
    if (entry.pins?.of !== of) {
      const files = await this.#files(candidate, state);
      const mayMove =
        entry.proposal !== undefined ||
        files.some(({ protection }) => protection !== undefined && protection !== "allowed");
      const paths = files.map(({ path }) => path);
      const moved = mayMove
        ? await pinsMovedBy(this.#measurer.checkout, state.baseline, candidate.commit, paths)
        : undefined;
      for (const path of known.changedPins ?? []) delete moved?.files[path];
      entry.pins = { of, moved };
    }
    const { files = {} } = entry.pins.moved ?? {};
    if (Buffer.byteLength(JSON.stringify(files)) <= MOST_PIN_BYTES) return undefined;
    const detail = "It changes more protected files than one sprint can record. Split the change over several";
    return { kind: "too-large", files: Object.keys(files), detail };
  }

  /** The state as it would be with the candidate's pins, to measure it in. */
  asIfLanded(state: ApprovedState, { pins }: Entry): ApprovedState {
    return { ...state, baseline: withMovedPins(state.baseline, pins?.moved) };
  }

  /** Undefined if it was interrupted. */
  async findChanges(
    entry: Entry,
    candidate: Candidate,
    state: ApprovedState,
    { tip, own }: Record<"tip" | "own", Measurement>,
  ): Promise<CheckReview | undefined> {
    const of = `${state.baseline.id} ${tip.tree} ${own.tree}`;
    if (entry.checks?.of === of) return entry.checks.review;
    const { repository } = this.#run.source;
    const files = await this.#files(candidate, state);
    const links = Object.keys(entry.pins?.moved?.files ?? {}).filter((path) => !files.some((one) => one.path === path));
    const { base, commit } = candidate;
    const runAt = (at: string, criterion: Criterion): Promise<CheckRun | undefined> =>
      this.#runAt(state, { commit: at, tip: base }, criterion);
    const { setup } = state.approval.mission;
    const found = await checkChangesOf({
      state,
      setup,
      repository,
      tip: base,
      commit,
      files,
      before: tip.results,
      runAt,
    });
    if (this.#run.context.signal.aborted) return undefined;
    // Any of its files may be what a pinned link leads to.
    if (links.length > 0) found.weakenings.push({ kind: "protected", files: [], detail: `behind ${links.join(", ")}` });
    const review = withTakeBack(found, entry, files);
    this.#run.journal.write(Object.assign(entry, { checks: { of, review } }));
    return review;
  }

  /** Adds the verdict to the entry's review. Returns false if it was interrupted. */
  async askJudge(
    entry: Entry,
    { base, commit }: Candidate,
    state: ApprovedState,
    checks: CheckReview,
  ): Promise<boolean> {
    const { context, source, journal } = this.#run;
    const { repository, mark } = source;
    const { sprint, gap, proposal } = entry;
    const spent = (usage: Usage): void =>
      journal.write(Object.assign(entry, { usage: totalUsage([entry.usage, usage]) }));
    const logs = join(await this.#run.logsOf(sprint), "judge");
    const takesBack = proposalOf(state, checks.takesBack);
    const memory = new LocalFolder(join(repository.cache, "memory"));
    const { judgeChange } = await import("@mission-ledger/measure/judge-change");
    context.tell({ type: "measuring", criterion: "the change to the checks" });
    checks.verdict = await judgeChange(
      { sprint, gap, repository, tip: base, commit, checks, proposal, takesBack, logs, spent },
      { ...context, mark, memory, state, source },
    );
    journal.write(entry);
    return checks.verdict !== undefined;
  }

  /** The criterion may be a variant of the mission's own. */
  async #runAt(
    state: ApprovedState,
    { commit, tip }: Record<"commit" | "tip", string>,
    criterion: Criterion,
  ): Promise<CheckRun | undefined> {
    const { repository } = this.#run.source;
    const memory = new LocalFolder(join(repository.cache, "memory"));
    const place = { memory, repository, mission: state.approval.mission };
    const kept = await keptRun(place, criterion, commit);
    if (kept) return kept;
    const alone = { ...state, baseline: { ...state.baseline, criteria: [criterion] } };
    await this.#measurer.measure(alone, { commit, tip, logs: join(repository.cache, "checks", "guards") });
    return keptRun(place, criterion, commit);
  }

  #files({ base, commit }: Candidate, { baseline, approval }: ApprovedState): Promise<ChangedFile[]> {
    return changedFiles(this.#run.source.repository, { baseline, setup: approval.mission.setup }, base, commit);
  }
}

/** What the person asked to have taken back needs no proposal. The judge reads it, as it does an edit. */
function withTakeBack(found: CheckChanges, { takesBack }: Entry, changed: ChangedFile[]): CheckReview {
  const undone = changed.map(({ path }) => path).filter((path) => takesBack?.files.includes(path));
  if (!takesBack || undone.length === 0) return found;
  const beyond = (changes: CheckChange[]): CheckChange[] =>
    changes.flatMap((change) => {
      const files = change.files.filter((path) => !undone.includes(path));
      return files.length > 0 || change.files.length === 0 ? [{ ...change, files }] : [];
    });
  const edit: CheckChange = { kind: "edit", files: undone, detail: "It takes back a rejected proposal" };
  return {
    ...found,
    weakenings: beyond(found.weakenings),
    edits: [edit, ...beyond(found.edits)],
    takesBack: takesBack.sprint,
  };
}
