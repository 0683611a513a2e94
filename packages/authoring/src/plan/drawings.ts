import { nestsTooDeep } from "@mission-ledger/core/limits";
import { type Dependency, dependenciesIn, isAboutOrder, isUnderOrder } from "./dependencies.ts";
import type { Graph, Label, Naming } from "./graph.ts";
import { hasArrow, readLineArt } from "./line-art.ts";
import { isBox, type Part, type ProseLine } from "./markdown.ts";
import { isFlowchart, readFlowchart } from "./mermaid.ts";
import { areNested, namedByLabel } from "./names.ts";

// Finds where a Markdown plan draws its order: arrows in a sentence, trees and diagrams in characters, Mermaid, and
// Kiro's waves. All but waves become a graph of labels, and each edge between two that name tasks is a dependency. What
// can't be read with certainty is given as a doubt, for `waiting.ts` to settle.

const ONLY_ADVICE =
  /recomm?end|suggest|prefer|priority order|by priority|\bor (?:\w+ ){0,2}sequential|parallel\b.*\bor\b|\bor (?:\w+ )?in parallel|建[议議]/i;
const ONE_WAY_TO_WORK = /strategy|example|delivery|mvp/i;
const ENUMERATOR = /^\s*[-*+]\s+|^\s*\d+[.)]\s+(?!.*(?:→|->) \d+\. (?!Phase|Task))/;
const END_OF_SENTENCE = /(?:(?<!\d)\.\s|(?<!(?:^|→|>)\s*\d+)\.\s(?=[A-Z*])|[;。]|(?<!\|)\|(?!\|))(?![^(]{0,300}\))/;
/** Tracing a larger drawing would take too long. */
const LARGEST = { rows: 2000, columns: 4000 };
const DENIAL = /\b(?:no|not|never)\b/i;
const TASK_NAME = /^\W*(?:T-?|US|Tasks? |Phases? )\d/;
/** Labels that are surely no task. */
const SIGNPOST = /^[([].*[)\]]$|^\W*(?:start|end|done|mvp|release|deploy|ship|independent|parallel)\W*$/i;
const WAVE = /^\W*wave \d+[^:]*:(.*)/i;
const WAITS_FOR = /^(?:depends_?on|depends|dependencies|deps|blocked_?by|after|requires)$/i;

export interface Doubt {
  /** The heading above the drawing. */
  where: string;
  named: Part[];
  /** Those of them whose place is in doubt. */
  unsure: Part[];
  /** It may be about tasks that it doesn't name in a way that we know. */
  isPartial: boolean;
}

export interface DrawnOrder {
  dependencies: Dependency[];
  /** In each schedule, a wave waits for all those before it. */
  schedules: Part[][][];
  doubts: Doubt[];
}

interface Reading {
  dependencies: Dependency[];
  doubt: Doubt;
}

/** A fenced block, or a paragraph. */
interface Block {
  lines: string[];
  /** Undefined outside a fence. */
  language: string | undefined;
  where: string;
  isAboutOrder: boolean;
}

export function drawnOrder(prose: ProseLine[], parts: Part[]): DrawnOrder {
  const blocks = blocksOf(prose);
  const schedules = new Map<Block | string, Part[][]>();
  const readings = blocks.flatMap((block) => {
    const waves = wavesOf(block, parts);
    if (waves.flat().length === 0) return isDrawing(block) ? readDrawing(block, parts) : readParagraph(block, parts);
    // Waves in words may be a paragraph each.
    const key = block.language === undefined ? block.where : block;
    schedules.set(key, [...(schedules.get(key) ?? []), ...waves]);
    return [];
  });
  return {
    dependencies: readings.flatMap(({ dependencies }) => dependencies),
    schedules: [...schedules.values()],
    doubts: readings.map(({ doubt }) => doubt),
  };
}

function isDrawing({ language, lines }: Block): boolean {
  return language !== undefined || lines.some((line) => /^\s*[│├└↓▼]/.test(line));
}

function readDrawing({ lines, language = "", where, isAboutOrder }: Block, parts: Part[]): Reading[] {
  const text = lines.join("\n");
  const isCode = !/^(?:te?xt|plain(?:text)?|ascii|mermaid|)$/.test(language);
  if (!isAboutOrder && (isCode || !hasArrow(text))) return [];
  // Under another heading, a drawing is more likely of the product, so only a name such as `T004` counts.
  const naming: Naming = (label, startsRow) =>
    isAboutOrder || TASK_NAME.test(label) ? namedByLabel(label, parts, startsRow) : [];
  const json = parsed(text);
  const isTooLarge = !json && (lines.length > LARGEST.rows || lines.some(({ length }) => length > LARGEST.columns));
  // Waves that come this far are not valid JSON, or name no task.
  if (isTooLarge || text.includes('"waves"')) {
    const doubt = { where, named: parts, unsure: parts.filter(isBox), isPartial: true };
    return isAboutOrder ? [{ dependencies: [], doubt }] : [];
  }
  const graph = json ? readJson(json, naming) : (isFlowchart(lines) ? readFlowchart : readLineArt)(lines, naming);
  const { dependencies, doubt } = interpreted(graph, parts, where);
  if (!isAboutOrder) return dependencies.length > 0 ? [{ dependencies, doubt: { ...doubt, isPartial: false } }] : [];
  const remarks = graph.labels.flatMap(({ text }) => dependenciesIn(text, parts, naming(text), "aboutOrder"));
  const isUnread = graph.edges.length + remarks.length === 0;
  // A list of what may run together states no order, and a tree of files names no task.
  if (/parall?el|[並并]行|並列/i.test(where) ? isUnread : !hasArrow(text) && doubt.named.length === 0) return [];
  return [{ dependencies: [...dependencies, ...remarks], doubt: isUnread ? { ...doubt, unsure: doubt.named } : doubt }];
}

function readParagraph(block: Block, parts: Part[]): Reading[] {
  const chains = sentencesOf(block)
    .map((sentence) => readLineArt([sentence], (label, startsRow) => namedByLabel(label, parts, startsRow)))
    .filter(({ labels }) => labels.filter((label) => label.parts.length > 0).length > 1);
  const [labels, edges] = [chains.flatMap((one) => one.labels), chains.flatMap((one) => one.edges)];
  return [interpreted({ labels, edges, unsure: [] }, parts, block.where)];
}

/** Kiro's JSON, or lines such as `Wave 2: 1.2, 2.1`. A wave's own `dependsOn` asks for no more than the waves do. */
function wavesOf({ lines, isAboutOrder }: Block, parts: Part[]): Part[][] {
  const json = parsed(lines.join("\n"));
  const waves =
    isObject(json) && isObject(json.waves)
      ? Object.values(json.waves).map((wave) => idsIn(isObject(wave) && !Array.isArray(wave) ? wave.tasks : wave))
      : lines.flatMap((line) => WAVE.exec(line)?.[1] ?? []).map((wave) => wave.split(/,(?![^(]{0,300}\))|\band\b/));
  if (!json && (!isAboutOrder || lines.some(hasArrow))) return [];
  return waves.map((wave) => wave.flatMap((name) => namedByLabel(name.trim(), parts)));
}

function blocksOf(prose: ProseLine[]): Block[] {
  const runs: ProseLine[][] = [];
  for (const [at, line] of prose.entries()) {
    const before = prose[at - 1];
    if (!line.fence && line.text === "") continue;
    const goesOn = before?.under === line.under && before.fence === line.fence && (line.fence || before.text !== "");
    if (goesOn) runs.at(-1)?.push(line);
    else runs.push([line]);
  }
  return runs.flatMap((run, at) => {
    const [{ text, under, fence }] = run as [ProseLine];
    const before = runs[at - 1]?.at(-1);
    const lead = before?.under === under && /(?::|\*\*)$/.test(before.text) ? before.text : "";
    const where = under.at(-1)?.text ?? "";
    const isOrder = isUnderOrder(under) || isAboutOrder(lead);
    if (ONLY_ADVICE.test(`${where}\n${lead}`) || (!isOrder && ONE_WAY_TO_WORK.test(`${where}\n${lead}`))) return [];
    const lines = run.map((line) => line.text);
    return {
      lines: fence ? lines.slice(1).filter((line) => !line.trim().startsWith(fence.mark)) : lines,
      language: fence && (/\w+/.exec(text)?.[0].toLowerCase() ?? ""),
      where,
      isAboutOrder: isOrder,
    };
  });
}

/** The sentences of a paragraph that state an order with arrows. */
function sentencesOf(block: Block): string[] {
  const { lines } = block;
  if (lines[0]?.endsWith(":") && ONLY_ADVICE.test(lines[0])) return [];
  const isCaptioned = (line = ""): boolean => isAboutOrder(/^[^:]*:/.exec(line)?.[0] ?? "");
  return lines
    .filter((line) => block.isAboutOrder || isCaptioned(line) || isCaptioned(lines[0]))
    .flatMap((line) => line.replace(ENUMERATOR, "").split(END_OF_SENTENCE))
    .filter((one) => hasArrow(one) && !ONLY_ADVICE.test(one) && !DENIAL.test(one.split(/→|->/)[0] ?? ""))
    .map((one) => one.replace(/\s+/g, " "));
}

function interpreted(graph: Graph, parts: Part[], where: string): Reading {
  const sources = new Map(graph.labels.map((label) => [label, [] as Label[]]));
  for (const [from, to] of graph.edges) sources.get(to)?.push(from);
  // A label that names no task, such as `Review`, passes the order on.
  const before = (label: Label): Part[] => {
    const seen = new Set(sources.get(label));
    for (const one of seen) if (one.parts.length === 0) for (const from of sources.get(one) ?? []) seen.add(from);
    return [...seen].flatMap(({ text, parts: group }) => {
      const at = group.findIndex((part) => label.parts.includes(part));
      if (at < 0 || group.length <= label.parts.length) return group;
      // `Phase 3+` ends where the next label begins. A line from `Phases 3-6` to `Phase 4` only shows what they hold.
      return /\d\+/.test(text) ? group.slice(0, at) : [];
    });
  };
  const all = graph.labels.flatMap((label) =>
    before(label).flatMap((earlier) =>
      label.parts.filter((later) => !areNested(earlier, later, parts)).map((later): Dependency => [later, earlier]),
    ),
  );
  const backward = all.filter(([later, earlier]) => parts.indexOf(later) < parts.indexOf(earlier));
  const unsure = graph.unsure.flatMap((label) => label.parts);
  // Some people point an arrow at what must come first. And a wire that was misread may point anywhere.
  const isTurned = backward.length * 2 > all.length;
  const doubted = backward.filter((pair) => isTurned || pair.some((part) => unsure.includes(part)));
  return {
    dependencies: all.filter((pair) => !doubted.includes(pair)),
    doubt: {
      where,
      named: graph.labels.flatMap((label) => label.parts),
      unsure: [...unsure, ...doubted.flat()],
      isPartial: graph.edges.flat().some((label) => label.parts.length === 0 && !SIGNPOST.test(label.text)),
    },
  };
}

function parsed(text: string): unknown {
  try {
    const json: unknown = JSON.parse(text);
    return nestsTooDeep(json) ? undefined : json;
  } catch {
    return undefined;
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function idsIn(value: unknown): string[] {
  return [value ?? []].flat().map((one) => String(isObject(one) ? (one.id ?? one.task) : one));
}

/** `{ "id": 2, "dependsOn": [1] }`, `"2": { "dependsOn": [1] }` or `"dependencies": { "2": [1] }`, at any depth. */
function readJson(json: unknown, naming: Naming): Graph {
  const labels = new Map<string, Label>();
  const labelOf = (text: string): Label => {
    labels.set(text, labels.get(text) ?? { text, parts: naming(text) });
    return labels.get(text) as Label;
  };
  const edges: Graph["edges"] = [];
  const link = (later: string, earlier: unknown): unknown =>
    edges.push(...idsIn(earlier).map((id): [Label, Label] => [labelOf(id), labelOf(later)]));
  const visit = (value: unknown, name: string): void => {
    if (!isObject(value)) return void labelOf(String(value));
    for (const [key, inner] of Object.entries(value)) {
      if (WAITS_FOR.test(key) && Array.isArray(inner) && !inner.some(isObject))
        link(String(value.id ?? value.task ?? name), inner);
      else if (WAITS_FOR.test(name) && !Array.isArray(value) && Array.isArray(inner)) link(key, inner);
      else visit(inner, key);
    }
  };
  visit(json, "");
  return { labels: [...labels.values()], edges, unsure: [] };
}
