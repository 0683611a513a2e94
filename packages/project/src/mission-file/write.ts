import { existsSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { errorCode, folderWith } from "@mission-ledger/system/files";
import { Document, visit } from "yaml";
import { parseMissionFile } from "./parse.ts";

const INSTALLED_SCHEMA = "node_modules/mission-ledger/mission.schema.json";
/** Text with anything else is written as a JSON string, on one line, where nothing in it can be taken for YAML. */
const ORDINARY = /^[\x20-\x7e\p{L}\p{M}\p{N}\p{P}]*$/u;
/** Lines that read best as a block. */
const PARAGRAPHS = /^\S[^\n]*\n.*\S$/s;
const INVISIBLE = /[\u007f-\u00a0\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;

/** In the order that they are written. `absent` shows a key that the mission lacks. */
const KEYS: { key: keyof WrittenMission; about?: string; absent?: string }[] = [
  {
    key: "setup",
    about: "Sprints and checks run in private checkouts. This installs what they need, at the repository's top.",
  },
  { key: "carry", about: "Files that git ignores, copied from here into each checkout." },
  { key: "sandbox", about: "More hosts (`network`), folders (`read`) and variables (`env`) for agents and checks." },
  {
    key: "criteria",
    about:
      "The mission is met when every criterion passes. They are worked on in this order.\nThose that pass already keep the agent from breaking things. The work is in those that fail.",
  },
  {
    key: "protect",
    about:
      "An agent that can edit a check can make it pass, so a change to these lands only as a proposal, for you to accept.\nWith allowEdits, an ordinary edit to a test needs only the judge's yes. So does one under allowKeys that no check uses.",
    absent: "protect: [bench.sh, { path: test/**, allowNew: true, allowEdits: true }]",
  },
  { key: "constraints", about: "Repeated to the agent in every brief." },
  {
    key: "agent",
    about: "claude, codex, pi, { acp: COMMAND }, or any shell command that reads its brief on stdin.",
    absent: "agent: claude",
  },
  { key: "budget", about: "The run stops when any of these is spent. There are also tokens and a deadline." },
];
const ABOUT_REVIEW = `  # No command measures this, so the run ends by asking you to accept or reject the work.
  # A check that fails today is better: the agent keeps trying until it passes.`;
const MORE_CRITERIA = `  # A command that must exit 0:
  # - id: accepts-semicolons
  #   check: ./import fixtures/semicolons.csv
  # A number to move. Each gain counts as progress:
  # - id: p50-ms
  #   measure: ./bench.sh
  #   extract: 'p50: ([\\d.]+)'
  #   target: "<= 70"
  # A statement that a second agent checks:
  # - id: says-which
  #   judge: The importer says which separator it found.`;
const ABOUT_NEW_SETTINGS = "  # Adding one of these would also change what the checks do.";

/** A mission as commented YAML that reads back as the same mission. `schema` is where editors find the JSON Schema. */
export function missionText({ mission, ...rest }: WrittenMission, schema?: string): string {
  const described = KEYS.map(({ key, about = "", absent }) => {
    const value = rest[key as keyof typeof rest];
    const isAbsent = value === undefined || (Array.isArray(value) && value.length === 0);
    if (isAbsent) return absent ? [comment(about), comment(absent)] : [];
    return [comment(about), ...entryLines(key, rest)];
  });
  const others = Object.entries(rest).filter(
    ([name, value]) => value !== undefined && !KEYS.some(({ key }) => key === name),
  );
  const sections = [
    [...(schema ? [comment(`yaml-language-server: $schema=${schema}`)] : []), yamlText({ mission })],
    ...described,
    others.map(([key, value]) => yamlText({ [key]: value })),
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n")}\n`;
}

function entryLines(key: keyof WrittenMission, mission: Partial<WrittenMission>): string[] {
  const { criteria = [], protect = [] } = mission;
  if (key === "criteria") {
    const items = criteria.flatMap((one) => [
      ...(one.review === undefined || one.manual ? [] : [ABOUT_REVIEW]),
      item(inReadingOrder(one)),
    ]);
    return ["criteria:", ...items, MORE_CRITERIA];
  }
  if (key !== "protect") return [yamlText({ [key]: mission[key] })];
  const items = protect.flatMap((entry) => {
    if (typeof entry !== "string") return [`  - ${yamlText(entry, "flow")}`];
    return [...(entry.startsWith("{") ? [ABOUT_NEW_SETTINGS] : []), item(entry)];
  });
  return ["protect:", ...items];
}

function inReadingOrder({ id, title, description, check, measure, ...rest }: Criterion): Criterion {
  return { id, title, description, check, measure, ...rest };
}

function comment(text: string): string {
  return text.replace(/^/gm, "# ");
}

function item(value: unknown): string {
  return yamlText([value]).replace(/^/gm, "  ");
}

export function yamlText(value: unknown, collectionStyle: "any" | "flow" = "any"): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node): void {
      if (typeof node.value === "string" && !ORDINARY.test(node.value))
        node.type =
          collectionStyle === "any" &&
          PARAGRAPHS.test(node.value) &&
          node.value.split("\n").every((line) => ORDINARY.test(line))
            ? "BLOCK_LITERAL"
            : "QUOTE_DOUBLE";
    },
  });
  return document
    .toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true, collectionStyle })
    .replace(INVISIBLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .trimEnd();
}

/** Throws a `RefusalError` if the folder has a mission file. */
export function refuseIfMissionExists(root: string): void {
  const existing = [MISSION_FILE, "mission.yml"].find((name) => existsSync(join(root, name)));
  if (existing) throw alreadyThere(existing);
}

/** Writes `mission.yaml` and gives its path. Throws a `RefusalError` if the mission is invalid or there is one already. */
export function writeMissionFile(root: string, mission: WrittenMission): string {
  refuseIfMissionExists(root);
  const holder = folderWith(root, INSTALLED_SCHEMA);
  const schema =
    holder &&
    relative(root, join(holder, INSTALLED_SCHEMA))
      .replaceAll(sep, "/")
      .replace(/^(?!\.)/, "./");
  const text = missionText(mission, schema);
  const parsed = parseMissionFile(text);
  if ("errors" in parsed) throw new RefusalError(...parsed.errors.map((error) => problem("mission-invalid", error)));
  const path = join(root, MISSION_FILE);
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw errorCode(error) === "EEXIST" ? alreadyThere(MISSION_FILE) : error;
  }
  return path;
}

function alreadyThere(name: string): RefusalError {
  const message = `There is already a ${name} here, and it is left as it is. Edit it, or move it away to start again.`;
  return new RefusalError(problem("mission-exists", message));
}
