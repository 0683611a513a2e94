import type { Graph, Label, Naming } from "./graph.ts";

// Reads an order that is drawn in characters, from `T1 → T2` to a page of trees and arrows. The text is a grid. Each
// character that draws a line has arms, those whose arms meet make one wire, and all other text is labels. A wire leads
// from the labels above it and to its left to those below it and to its right, unless an arrowhead says otherwise.
// People draw loosely, so where a wire ends nowhere, or may mean more than it touches, the labels are given as unsure.

type Side = "l" | "r" | "u" | "d";

const ARMS = new Map(
  Object.entries({
    lr: "─━═┄╌→►▶⟶⇒➜➔←◄◀⟵",
    ud: "│┃║┆╎↓▼⬇↑▲",
    rd: "┌╭╔┏",
    ld: "┐╮╗┓",
    ur: "└╰╚┗↳",
    ul: "┘╯╝┛",
    udr: "├╠┣",
    udl: "┤╣┫",
    lrd: "┬╦┳",
    lru: "┴╩┻",
    lrud: "┼╬╋┿",
  }).flatMap(([arms, marks]) => [...marks].map((mark): [string, string] => [mark, arms])),
);
const HEADS: Record<Side, string> = { l: "←◄◀⟵", r: "→►▶⟶⇒➜➔", u: "↑▲", d: "↓▼⬇" };
const OPPOSITE: Record<Side, Side> = { l: "r", r: "l", u: "d", d: "u" };
/** Stands for a `+`, which has only the arms that meet something. */
const CORNER = "┿";
const LINES = [...ARMS.keys()].join("");
const BRACKETS = String.raw`\((?:[^()]|\([^()]*\))*\)`;
/** Two spaces end a label before another task's name, and three always do. */
const LABEL = new RegExp(
  String.raw`(?:${BRACKETS}|[^\s${LINES}])(?:${BRACKETS}|[^\s${LINES}]| (?=[^\s${LINES}])|  (?=[^\s\d${LINES}])(?!T\d|US\d|Phase|Task))*`,
  "g",
);
/** In `T5 ── depends on T4`, the line leads to no task. */
const BEFORE_REMARK = new RegExp(
  String.raw`(?<=[^\s${LINES}]) *[─→►▶←◄◀]+ *(?=(?:depend(?:s|e|ing)?|blocks|independent|can|needs|requires|after|no)\b)`,
  "gi",
);
const UNREADABLE = /[↘↙↗↖↔⇄╱╲]|(?:^|\s)\\(?:\s|$)|^[\s/]*\/[\s/]*$/;
const WIDE = /(?=[\0-\uffff])[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;
/** These keep the columns in place: the second half of a wide character, and a line that is not one. */
const [PADDING, ERASED] = ["\u200b", "\u2060"];
/** How many columns a line may be off. */
const SLIPS = [0, -1, 1, -2, 2];

interface Placed extends Label {
  row: number;
  from: number;
  to: number;
  hasLineBefore: boolean;
  hasLineAfter: boolean;
}

interface Cell {
  row: number;
  column: number;
  mark: string;
}

/** Where a wire meets a label, which lies on that `side` of it. */
interface End {
  label: Placed;
  side: Side;
  hasHead: boolean;
}

interface Grid {
  rows: string[];
  labels: Placed[][];
  cells: (Cell | undefined)[][];
}

export function hasArrow(text: string): boolean {
  return /[→►▶⟶⇒➜➔←◄◀⟵↓▼⬇]|[-=─]>|<-/.test(text);
}

export function readLineArt(lines: string[], naming: Naming): Graph {
  const grid = gridOf(lines.map(withBoxCharacters), naming);
  const labels = grid.labels.flat();
  const graph: Graph = { labels, edges: [], unsure: [] };
  let isLoose = lines.some((line) => UNREADABLE.test(line));
  for (const wire of wiresOf(grid)) {
    const pointsBack = wire.ends.some(({ side, hasHead }) => hasHead && "lu".includes(side));
    const isTarget = ({ side, hasHead }: End): boolean => hasHead || (!pointsBack && "rd".includes(side));
    const [sources, targets] = [wire.ends.filter((end) => !isTarget(end)), wire.ends.filter(isTarget)];
    isLoose ||= wire.isLoose || sources.length === 0 || targets.length === 0;
    for (const source of sources)
      for (const target of targets) {
        // A line down the margin, which some rows feed and others draw from, doesn't run upwards.
        if (pointsBack && targets.length > 1 && sources.length > 1 && target.label.row < source.label.row) continue;
        graph.edges.push([captioned(source.label, grid), target.label]);
        graph.unsure.push(...alsoMeant(source, target, targets, grid));
      }
  }
  // Brackets may hold a chain of their own: `Phase 3 (US1 → US2)`.
  const inner = labels
    .flatMap(({ text }) => text.match(new RegExp(BRACKETS, "g")) ?? [])
    .filter(hasArrow)
    .map((text) => readLineArt([text.slice(1, -1)], naming));
  return {
    labels: [...labels, ...inner.flatMap((one) => one.labels)],
    edges: [...graph.edges, ...inner.flatMap((one) => one.edges)],
    unsure: isLoose ? labels : graph.unsure,
  };
}

function withBoxCharacters(line: string): string {
  const same = (mark: string) => (found: string) => mark.repeat(found.length);
  return line
    .replaceAll("\ufe0f", "")
    .replace(/[（），：；、]/g, (mark) => `${mark === "、" ? "," : mark.normalize("NFKC")}${PADDING}`)
    .replace(WIDE, `$&${PADDING}`)
    .replace(/(?<=[\w)] ?)\|\|?(?= ?[\w(])/g, same(","))
    .replace(/[-=]+(?=>)|(?<=<)-+|(?<=[+|\\`])-{2,}|-{2,}(?=[+|\s]|$)/g, same("─"))
    .replace(/(?<=─)>/g, "►")
    .replace(/<(?=─)/g, "◄")
    .replace(/[\\`](?=─)/g, "└")
    .replace(/[+|](?=─)|(?<=─)[+|]/g, CORNER)
    .replaceAll("|", "│")
    .replace(/(?<=^[\s│vV]*)[vV](?=[\s│vV]*$)/g, "▼")
    .replace(BEFORE_REMARK, same(ERASED));
}

function gridOf(rows: string[], naming: Naming): Grid {
  const labels = rows.map((text, row) =>
    [...text.matchAll(LABEL)].map(({ 0: found, index: from }): Placed => {
      const to = from + found.length;
      const hasLineBefore = ARMS.get(text.slice(0, from).trimEnd().at(-1) ?? "")?.includes("r") ?? false;
      const hasLineAfter = ARMS.get(text.slice(to).trimStart().at(0) ?? "")?.includes("l") ?? false;
      const words = found.replaceAll(PADDING, "").replace(new RegExp(`${ERASED}+`, "g"), " ");
      const parts = naming(words, hasLineAfter && !hasLineBefore);
      return { text: words, parts, row, from, to, hasLineBefore, hasLineAfter };
    }),
  );
  const cells = rows.map((text, row) =>
    text.split("").map((mark, column) => {
      const isLine = ARMS.has(mark) && !labels[row]?.some(({ from, to }) => from <= column && column < to);
      return isLine ? { row, column, mark } : undefined;
    }),
  );
  return { rows, labels, cells };
}

function wiresOf(grid: Grid): { ends: End[]; isLoose: boolean }[] {
  const cells = grid.cells.flat().filter((cell) => cell !== undefined);
  const links = new Map(cells.map((cell) => [cell, { cells: [] as Cell[], ends: [] as End[], isLoose: false }]));
  for (const [cell, link] of links)
    for (const side of (ARMS.get(cell.mark) ?? "") as Iterable<Side>) {
      const met = "lr".includes(side) ? beside(cell, side, grid) : aboveOrBelow(cell, side, grid);
      if (!met) link.isLoose ||= cell.mark !== CORNER;
      else if ("text" in met) link.ends.push({ label: met, side, hasHead: HEADS[side].includes(cell.mark) });
      else {
        link.cells.push(met);
        links.get(met)?.cells.push(cell);
      }
    }
  const seen = new Set<Cell>();
  return cells.flatMap((first) => {
    if (seen.has(first)) return [];
    const wire = new Set([first]);
    for (const cell of wire) for (const next of links.get(cell)?.cells ?? []) wire.add(next);
    for (const cell of wire) seen.add(cell);
    const own = [...wire].flatMap((cell) => links.get(cell) ?? []);
    return { ends: own.flatMap(({ ends }) => ends), isLoose: own.some(({ isLoose }) => isLoose) };
  });
}

function reaches(cell: Cell | undefined, side: Side): boolean {
  return ARMS.get(cell?.mark ?? "")?.includes(side) ?? false;
}

function beside({ row, column }: Cell, side: Side, { rows, labels, cells }: Grid): Cell | Placed | undefined {
  const step = side === "l" ? -1 : 1;
  let at = column + step;
  while (rows[row]?.[at] === " ") at += step;
  const cell = cells[row]?.[at];
  if (cell) return at === column + step || reaches(cell, OPPOSITE[side]) ? cell : undefined;
  return labels[row]?.find(({ from, to }) => from <= at && at < to);
}

function aboveOrBelow(cell: Cell, side: Side, { rows, labels, cells }: Grid): Cell | Placed | undefined {
  const step = side === "u" ? -1 : 1;
  const row = cell.row + (rows[cell.row + step]?.trim() === "" ? 2 * step : step);
  const inRow = labels[row] ?? [];
  for (const slip of cell.mark === CORNER ? [0] : SLIPS) {
    const at = cell.column + slip;
    const other = cells[row]?.[at];
    if (reaches(other, OPPOSITE[side])) return other;
    // People leave the branch out of `└──┴──┘` where a line leaves it.
    if (other && inRow.length === 0 && ARMS.get(cell.mark) === "ud" && slip === 0) return other;
    // And they go on with a trunk below a `└`.
    if (side === "u" && slip === 0 && other?.mark === "└" && "│└├".includes(cell.mark)) return other;
    const label = inRow.find(({ from, to }) => from <= at && at < to);
    // A corner between two rows of a list is no line to either.
    if (label) return cell.mark === CORNER && side === "d" ? undefined : label;
  }
  const isArrow = HEADS.d.includes(cell.mark) || (side === "u" && cell.mark === "│");
  return isArrow && inRow.length === 1 && !cells[row]?.some((one) => reaches(one, OPPOSITE[side]))
    ? inRow[0]
    : undefined;
}

/** The label that stands right above or below this one, with no line to say how the two are related. */
function stackedOn(label: Placed, step: number, { labels }: Grid): Placed | undefined {
  const other = labels[label.row + step]?.find(({ from, to }) => from < label.to && label.from < to);
  return (step < 0 ? label : other)?.hasLineBefore ? undefined : other;
}

/** A line that leaves the second row of a label leaves that label. */
function captioned(label: Placed, grid: Grid): Placed {
  const above = label.parts.length === 0 && stackedOn(label, -1, grid);
  return above ? captioned(above, grid) : label;
}

/** An arrow down may be meant for a whole row, list or tree, though it touches one label of it. */
function alsoMeant(source: End, target: End, targets: End[], grid: Grid): Label[] {
  if (target.side !== "d" || target.label.parts.length === 0) return [];
  const [from, to] = [captioned(source.label, grid), target.label];
  const stack = (label: Placed, step: number): Placed[] => {
    const next = stackedOn(label, step, grid);
    return next?.parts.length ? [next, ...stack(next, step)] : [];
  };
  const isStraight = source.side === "u" && targets.length === 1;
  const endsTree = source.side === "u" && /[└╰][─►▶→ ]*$/.test(grid.rows[from.row]?.slice(0, from.from) ?? "");
  const isAfterMore =
    endsTree ||
    (isStraight && from.hasLineAfter) ||
    (source.side === "u" && stack(from, -1).length > 0) ||
    targets.some(({ side, label }) => side === "r" && label.row < to.row);
  const row = isStraight && to.hasLineBefore ? (grid.labels[to.row] ?? []) : [];
  return [...(isAfterMore ? [to] : []), ...row, ...stack(to, 1)];
}
