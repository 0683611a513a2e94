/** A line of a target's recipe, which make gives a shell of its own. */
export interface Recipe {
  target: string;
  text: string;
  options: string;
  /** It starts with `-`. */
  isIgnored: boolean;
}

interface Rule {
  needs: string[];
  lines: string[];
}

const VARIABLE = /^(?:export\s+)?([\w.]+)\s*([:?+]*)=\s*(.*)/;
const RULE = /^([^\s:=#][^:=#]*)::?(?![:=])([^;#]*)(?:;(.*))?/;
const DEEPEST_VARIABLE = 5;

/** What make runs for some targets, or for the first. It reads plain rules and variables, which a justfile has too. */
export function recipesOf(makefile: string, targets: string[]): Recipe[] {
  const variables = new Map([["MAKE", "make"]]);
  const expanded = (text: string, depth = DEEPEST_VARIABLE): string =>
    text.replace(/\$\$|\$[({]([\w.]+)[)}]/g, (all, name?: string) => {
      const value = variables.get(name ?? "");
      return name === undefined ? "$" : value === undefined || depth === 0 ? all : expanded(value, depth - 1);
    });
  const rules = new Map<string, Rule>();
  let open: Rule[] = [];
  for (const line of makefile.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/)) {
    const [, name, how, value = ""] = VARIABLE.exec(line) ?? [];
    const [, names, needs = "", inline] = RULE.exec(line) ?? [];
    if (/^\s+\S/.test(line)) for (const rule of open) rule.lines.push(line.trim());
    else if (name !== undefined) variables.set(name, how === "+" ? `${variables.get(name) ?? ""} ${value}` : value);
    else if (names !== undefined)
      open = wordsOf(expanded(names)).map((target) => {
        const rule = rules.get(target) ?? { needs: [], lines: [] };
        rule.needs.push(...wordsOf(expanded(needs)));
        if (inline) rule.lines.push(inline.trim());
        rules.set(target, rule);
        return rule;
      });
  }
  const options = `${variables.get("SHELL") ?? ""} ${variables.get(".SHELLFLAGS") ?? ""}`;
  const made = new Set<string>();
  const recipesFor = (target: string): Recipe[] => {
    const rule = rules.get(target);
    if (!rule || made.has(target)) return [];
    made.add(target);
    const lines = rules.has(".ONESHELL") ? [rule.lines.map(withoutPrefix).join("\n")] : rule.lines;
    const own = lines.map((line) => ({
      target,
      text: expanded(withoutPrefix(line)),
      options,
      isIgnored: /^[@+]*-/.test(line),
    }));
    return [...rule.needs.flatMap(recipesFor), ...own];
  };
  const first = variables.get(".DEFAULT_GOAL") ?? [...rules.keys()].find((target) => !/^\.|%/.test(target)) ?? "";
  const wanted = targets.length > 0 ? targets : [first];
  // A target from an included file or a pattern could do anything.
  return wanted.every((target) => rules.has(target)) ? wanted.flatMap(recipesFor) : [];
}

export function targetsIn(makefile: string): string[] {
  return makefile.split(/\r?\n/).flatMap((line) => wordsOf(RULE.exec(line)?.[1] ?? ""));
}

function withoutPrefix(line: string): string {
  return line.replace(/^[@+-]+/, "");
}

function wordsOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}
