/**
 * tsc checks no types once it has one of these. They are the errors of its scanner and parser, and those for
 * TypeScript's syntax in a JavaScript file, as of 5.9 and 6.0. Other codes under 2000, such as 1484, are ordinary.
 */
const TSC_SYNTAX_CODES = `
  1002 1003 1005 1007 1010 1011 1012 1034 1068 1084 1109 1110 1121 1124 1125 1126 1127 1128 1129 1130 1131 1132 1134
  1135 1136 1137 1138 1139 1140 1142 1144 1145 1146 1160 1161 1177 1178 1179 1180 1181 1185 1198 1199 1206 1209 1228
  1260 1351 1352 1353 1357 1359 1381 1382 1385 1386 1387 1388 1389 1390 1433 1434 1435 1436 1437 1438 1439 1440 1441
  1442 1443 1453 1472 1477 1478 1486 1487 1488 1489 1490 2427 2457 2458 2657 2754 2809 2819 6188 6189 8002 8003 8004
  8005 8006 8008 8009 8010 8011 8012 8013 8016 8017 8037 8038 17002 17006 17007 17008 17014 17015 17021 18009 18016
  18026 18029 18030`;

const TSC = [
  `error TS(?:${TSC_SYNTAX_CODES.trim().split(/\s+/).join("|")}):`,
  // Nor after an error in the options or the global types, which is placed in tsconfig.json or in no file.
  String.raw`\.json(?:\(\d+,\d+\):|:\d+:\d+ -) error TS`,
  String.raw`(?:^|(?<!\d\)): )error TS\d+:`,
];

interface Tool {
  /** Finds it in a command. */
  command: RegExp;
  /** The line that shows that it gave up on some of the code. */
  invalid: string;
}

/** The tools whose counts fall when the code no longer parses, by the names that `invalid` takes. */
const TOOLS: Record<string, Tool> = {
  tsc: { command: /\b(?:tsc|tsgo)\b/, invalid: TSC.join("|") },
  eslint: { command: /\beslint\b/, invalid: "Parsing error:" },
  mypy: { command: /\bd?mypy\b/, invalid: String.raw`errors prevented further checking|: error: .*\[syntax\]$` },
  ruff: { command: /\bruff\b/, invalid: String.raw`\binvalid-syntax\b|\bSyntaxError: |Failed to (?:parse|lint) ` },
  // It says the same of a denied lint, unless it is given `-- --cap-lints warn`.
  clippy: { command: /\bclippy\b/, invalid: "^error: could not compile" },
  // A finding is a plain line too, unless it is given `-json`.
  "go-vet": { command: /\bgo vet\b/, invalid: String.raw`^vet: |^[^\s"]+\.go:\d+:\d+: ` },
};

/** The regular expression that a criterion's `invalid` stands for. */
export function invalidPattern(invalid: string): string {
  const name = invalid.trim().toLowerCase();
  return (Object.hasOwn(TOOLS, name) && TOOLS[name]?.invalid) || invalid;
}

/** The name of the first such tool that a command runs. */
export function toolFooledBySyntax(command: string): string | undefined {
  return Object.entries(TOOLS).find(([, tool]) => tool.command.test(command))?.[0];
}
