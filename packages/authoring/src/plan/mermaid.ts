import type { Graph, Label, Naming } from "./graph.ts";

// Reads a Mermaid flowchart. The nodes' texts are taken out first, which leaves statements such as `A & B --> C`.

const ID = String.raw`[\p{L}\p{N}_]+(?:[.-][\p{L}\p{N}_]+)*`;
const NODE = new RegExp(
  String.raw`(${ID}) ?(?:[[({]+"([^"]*)"[\])}]+|\[+([^\]]*)\]+|\(+((?:[^()]|\([^()]*\))*)\)+|\{+([^}]*)\}+)`,
  "gu",
);
const LINK = /\s*((?:(?:--|==|-\.)\s[^>]*?\s)?<?[-=.~]{2,}>?(?:\s*\|[^|]*\|)?)\s*/;
const SAYS_NO_ORDER = /parallel|independent|optional|<|~/i;
const NO_NODES = /^(?:graph|flowchart|direction|style|classDef|class|linkStyle|click)\b|^$/;

export function isFlowchart(lines: string[]): boolean {
  return lines.some((line) => /^\s*(?:graph|flowchart)(?: +(?:TD|TB|BT|LR|RL)\b|\s*$)/.test(line));
}

export function readFlowchart(lines: string[], naming: Naming): Graph {
  const texts = new Map<string, string>();
  const statements = lines.flatMap((line) =>
    line
      .replace(/%%.*|:::\w+/g, "")
      .replace(NODE, (_, id: string, ...forms: (string | undefined)[]) => {
        texts.set(id, (forms.slice(0, 4).find((one) => one !== undefined) ?? "").replace(/<br\s*\/?>|\\n/g, " "));
        return id;
      })
      .split(";")
      .map((statement) => statement.trim()),
  );
  const labels = new Map<string, Label>();
  const labelOf = (id: string): Label => {
    const text = texts.get(id) ?? "";
    // A number in the text is the surest name: `T31[3.1 Parse]`. Then comes one in the id: `T3_1[Parse]`.
    const names = [text, id.replace(/(?<=\d)_(?=\d)/g, ".").replaceAll("_", " ")];
    const isNumbered = /^\W*(?:\d|(?:T|US|Task|Phase|User Story)[ -]?\d)/i.test(text);
    const parts = (isNumbered || !/\d/.test(id) ? names : names.toReversed()).map((name) => naming(name));
    const label = labels.get(id) ?? { text: text || id, parts: parts.find(({ length }) => length > 0) ?? [] };
    labels.set(id, label);
    return label;
  };
  const graph: Graph = { labels: [], edges: [], unsure: [] };
  const groups: { id: string; members: Label[] }[] = [];
  for (const statement of statements.filter((one) => !NO_NODES.test(one))) {
    if (statement.startsWith("subgraph ")) groups.push({ id: statement.slice("subgraph ".length), members: [] });
    else if (statement === "end") {
      const group = groups.pop();
      const label = group && labelOf(group.id);
      if (label?.parts.length === 0) label.parts = group?.members.flatMap(({ parts }) => parts) ?? [];
    } else {
      // Nodes and the links between them alternate.
      const pieces = statement.split(LINK);
      const nodes = pieces.map((piece, at) => (at % 2 === 0 ? piece.split("&").map((id) => labelOf(id.trim())) : []));
      for (const group of groups) group.members.push(...nodes.flat());
      for (let at = 1; at < pieces.length; at += 2) {
        const [link = "", from = [], to = []] = [pieces[at], nodes[at - 1], nodes[at + 1]];
        if (SAYS_NO_ORDER.test(link)) continue;
        if (!link.includes(">")) graph.unsure.push(...from, ...to);
        else for (const one of from) graph.edges.push(...to.map((other): [Label, Label] => [one, other]));
      }
    }
  }
  return { ...graph, labels: [...labels.values()] };
}
