import { posix } from "node:path";
import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { filesBehind } from "../unprotected.ts";
import { proposeForGo } from "./go.ts";
import { proposeForMake } from "./make.ts";
import { proposeForNode } from "./node.ts";
import { proposeForPython } from "./python.ts";
import { proposeForRust } from "./rust.ts";
import type { Proposal, Survey } from "./survey.ts";

const LANGUAGES = { node: proposeForNode, python: proposeForPython, go: proposeForGo, rust: proposeForRust };
const MOST_FOLDERS = 12;

export type Merged = Required<Proposal> & { kinds: string[] };

/** What the project's folder suggests; if that is nothing, what the projects just inside it do. */
export function propose(survey: Survey): Merged {
  const own = proposeHere(survey);
  if (own.criteria.length > 0) return own;
  const folders = new Set(survey.matching(/^\w[\w.-]{0,40}\/[^/]+$/).map(posix.dirname));
  const inner = [...folders]
    .map((folder) => movedInto(folder, proposeHere(survey.within(folder))))
    .filter(({ criteria }) => criteria.length > 0);
  if (inner.length <= MOST_FOLDERS) return merge([own, ...inner]);
  return { ...own, notes: [`This folder holds ${inner.length} projects. Run \`mission init\` in one of them.`] };
}

function proposeHere(survey: Survey): Merged {
  const found = Object.entries(LANGUAGES).flatMap(([kind, proposeFor]) => completed(kind, proposeFor(survey)));
  const ids = found.flatMap(({ criteria }) => criteria.map(({ id }) => id));
  // A makefile usually wraps the language's own commands, so it only fills in what they lack.
  const make = proposeForMake(survey);
  const lacking = make?.criteria.filter(({ id }) => !ids.includes(id)) ?? [];
  const isShared = (id: string): boolean => ids.indexOf(id) !== ids.lastIndexOf(id);
  const named = found.map((one) => ({
    ...one,
    criteria: one.criteria.map((criterion) =>
      isShared(criterion.id) ? { ...criterion, id: `${one.kinds[0]}-${criterion.id}` } : criterion,
    ),
  }));
  const all = merge([
    ...named,
    ...completed("make", make && lacking.length > 0 ? { ...make, criteria: lacking } : undefined),
  ]);
  const behind = all.criteria.flatMap(({ check, measure }) => filesBehind(survey.root, check ?? measure ?? ""));
  // What git ignores, such as an interpreter in .venv, would be missing from a clone.
  return { ...all, settings: [...all.settings, ...behind.filter((path) => survey.files.includes(path))] };
}

function completed(kind: string, proposal: Proposal | undefined): Merged[] {
  if (!proposal) return [];
  const { criteria, settings, outputs = [], notes = [] } = proposal;
  return [{ kinds: [kind], criteria, settings: criteria.length > 0 ? settings : [], outputs, notes }];
}

function movedInto(folder: string, proposal: Merged): Merged {
  const moved = (criterion: WrittenCriterion): WrittenCriterion => ({
    ...criterion,
    id: `${folder}-${criterion.id}`,
    [criterion.check ? "check" : "measure"]: `cd ${folder} && ${criterion.check ?? criterion.measure}`,
  });
  return {
    kinds: proposal.kinds,
    criteria: proposal.criteria.map(moved),
    settings: proposal.settings.map((path) => `${folder}/${path}`),
    outputs: proposal.outputs.map((path) => `${folder}/${path}`),
    notes: proposal.notes.map((note) => `In ${folder}: ${note}`),
  };
}

function merge(all: Merged[]): Merged {
  return {
    kinds: [...new Set(all.flatMap(({ kinds }) => kinds))],
    criteria: all.flatMap(({ criteria }) => criteria),
    settings: all.flatMap(({ settings }) => settings),
    outputs: all.flatMap(({ outputs }) => outputs),
    notes: all.flatMap(({ notes }) => notes),
  };
}
