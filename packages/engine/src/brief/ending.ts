import { policyOf } from "@mission-ledger/core/approval";
import { workEnds } from "@mission-ledger/core/sprint";
import { after, durationMs } from "@mission-ledger/core/time";
import { showDuration } from "@mission-ledger/views/values";

import type { Page } from "./page.ts";

const ANSWERS = {
  "last-message": {
    note: " Make it your last message.",
    unfinished: "add a line that starts with UNFINISHED",
    question: "add a line that starts with QUESTION: and ask there",
    learned: "add a line that starts with LEARNED:",
  },
  "result-file": {
    note: ' Write it as {"note":"…"} to the file at $MISSION_RESULT.',
    unfinished: 'add "unfinished":true',
    question: 'add "question":"…"',
    learned: 'add "learned":["…"]',
  },
  "return-value": {
    note: "",
    unfinished: "answer with unfinished: true",
    question: "answer with a question",
    learned: "answer with it in `learned`",
  },
};

const COMMITTED_FOR_YOU =
  'Your changes are committed for you, with the note as the message, so make its first line a subject, such as "Accept semicolons in the importer".';
const COMMIT_IT = "Commit your work, since only commits are measured.";

export function ending({ state, mission, sprint, outputOf, now, answerIn = "return-value" }: Page): string[] {
  const { sprintTimeout } = policyOf(state);
  const ends = workEnds(state, sprint ?? { ts: now, expires: after(now, durationMs(sprintTimeout)) });
  const left = showDuration(Date.parse(ends) - Date.parse(now));
  const { note, unfinished, question, learned } = ANSWERS[answerIn];
  const points = [
    `The time limit is ${sprintTimeout} a sprint. You have ${left} left, until ${ends}.`,
    "Partial progress counts. Leave the code working and better than you found it, and the next sprint goes on from there.",
    `End with a short hand-off note: what you changed, what did not work, and what to try next.${note}`,
    ...(mission.commit && outputOf ? [sprint?.owner ? COMMITTED_FOR_YOU : COMMIT_IT] : []),
    `If you found out something about this project that would save any later sprint time, on any gap, ${learned} with one short sentence.`,
    `If you are on the right track and need another sprint, ${unfinished}. That costs no try.`,
    `Ask only when no reasonable assumption will do: all work on this gap then stops until a person answers. To ask, ${question}. Otherwise make the assumption, and name it in your note.`,
    "Stay on this branch. `.mission/` is not yours to touch, and `mission` commands that approve or lift are a person's.",
  ];
  return ["## How to finish", points.map((point) => `- ${point}`).join("\n")];
}
