import { oneLine, plain } from "@mission-ledger/core/plain";
import type { Attempt } from "@mission-ledger/core/state";
import { listed, shortened, shortId } from "@mission-ledger/core/words";
import { findingLabel, findingText } from "@mission-ledger/views/findings";
import { joined, showObservation } from "@mission-ledger/views/values";

import { takeBackPoints } from "./checks.ts";
import { bullets, type Page, quoted } from "./page.ts";

const ATTEMPTS_TOLD = 5;

export function start({ state, sprint, gap, startsFrom, room }: Page): string[] {
  const others = state.sprints.filter(({ id }) => id !== sprint?.id).flatMap(({ gap }) => gap ?? []);
  const conflicts = startsFrom?.conflicts ?? [];
  const earlier = state.attempts.find((one) => one.sprint === startsFrom?.sprint);
  const showedNoGain = earlier?.findings?.some(({ kind }) => kind === "no-gain");
  const takeBack = takeBackPoints(state, gap?.id);
  const points = [
    ...takeBack,
    startsFrom &&
      takeBack.length === 0 &&
      (showedNoGain
        ? `The work of sprint ${shortId(startsFrom.sprint)} is already in your checkout. It showed no gain by itself, so build on it if it is sound, and else undo it.`
        : `The work of sprint ${shortId(startsFrom.sprint)} did not land, and is already in your checkout. Mend it, finish it or undo it.`),
    conflicts.length > 0 && `Resolve the conflict markers first, in: ${listed(conflicts, 20)}`,
    others.length > 0 &&
      `Other agents are at work on ${listed(others, 20)}. Leave those to them, or your changes will conflict.`,
  ].filter((point) => typeof point === "string");
  return points.length === 0 ? [] : ["## Where you start", bullets(points, room(600 + 400 * takeBack.length))];
}

export function attempts({ state, gap, room }: Page): string[] {
  const isTold = ({ outcome, interrupted }: Attempt): boolean => outcome !== "aborted" || interrupted === true;
  const tries = state.attempts.filter((one) => one.gap === gap?.id && isTold(one)).slice(-ATTEMPTS_TOLD);
  // The sprint just before may have been cut short, and still have left something to know.
  const previous = state.attempts.slice(-1).filter((one) => !tries.includes(one) && (one.note || one.findings));
  const tell = (attempt: Attempt): string => {
    const { findings = [], question, note } = attempt;
    const length = room(attempt === tries.at(-1) || attempt === state.attempts.at(-1) ? 1000 : 400);
    return joined(
      [
        shortened(effect(attempt), room(200)),
        findings.length > 0 && `The runner found:\n${quoted(findings.map(findingText).join("\n"), length)}`,
        question && `It asked:\n${quoted(question, length)}`,
        note && `${findings.length > 0 || question ? "Its note:\n" : ""}${quoted(note, length)}`,
      ],
      "\n",
    );
  };
  return [
    ...(tries.length > 0 ? ["## Earlier attempts at this gap", ...tries.map(tell)] : []),
    ...previous.flatMap((attempt) => [
      `## The previous sprint, on ${attempt.gap ?? "another goal"}`,
      attempt.gap === gap?.id ? tell(attempt) : inOneLine(attempt, room(100)),
    ]),
  ];
}

/** The first line of a note is its subject. What other gaps should know comes as a lesson. */
function inOneLine(attempt: Attempt, length: number): string {
  const { findings = [], note = "" } = attempt;
  const found = findings.length > 0 && `The runner found: ${listed(findings.map(findingLabel))}.`;
  const [subject] = plain(note).trim().split("\n");
  return quoted(oneLine(joined([effect(attempt), found, subject], " ")), length);
}

export function lessons({ state: { lessons = [] } }: Page): string[] {
  if (lessons.length === 0) return [];
  return [
    "## What earlier sprints learned",
    "These are agents' words, which nobody has checked.",
    lessons.map(({ text }) => quoted(text, Number.POSITIVE_INFINITY)).join("\n"),
  ];
}

function effect({ sprint, outcome, before, after: then, broke = [], landed, candidate, unfinished }: Attempt): string {
  const closed = `Sprint ${shortId(sprint)} closed as ${unfinished ? "unfinished" : outcome}`;
  if (candidate !== undefined && !landed) return `${closed}, and its work did not land.`;
  const change =
    before === undefined || then === undefined
      ? "not measured yet"
      : `${showObservation(before)} → ${showObservation(then)}${before === then ? ", no change" : ""}`;
  return `${closed}: ${change}.${broke.length > 0 ? ` It broke ${broke.join(", ")}.` : ""}`;
}
