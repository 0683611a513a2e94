// What a plan's words say about a step: its number, and whether it is work for an agent at all.

const DECORATION = /^[^\p{L}\p{N}`"'(<[]+/u;
const KINDS = "task|phase|step|stage|milestone|iteration|part|sprint|user story|story|feature|us|t";
const SPELLED = "one|two|three|four|five|six|seven|eight|nine|ten";
/** `3.`, `1.2`, `T012`, `Task 3:`, `US-001` or `Phase N:`. A count, as in `404 page` or `2 new fields`, is no number. */
const NUMBER = new RegExp(
  String.raw`^(?:(${KINDS})[ -]?#?(\d+(?:\.\d+)*[a-z]?|[a-z](?=:)|(?<=phase )final|(?<= )(?:[a-z]|[ivx]+|${SPELLED})(?=:| [–—-] |$))(?![\w])|(\d+(?:\.\d+)+(?=[.):]?\s)|\d+(?=[.):]\s)))[\s.):：*_–—-]*`,
  "i",
);
const PHASE_IN_OTHER_WORDS = /(?:フェーズ|阶段|階段|단계|(?<!\p{L})(?:fase|etapa|étape|фаза|этап)s?) ?(?=\d)/giu;
/** spec-kit often gives its last phase no number. */
const FINAL_PHASE = /^(?:final|last) phase\b/i;
const TAGS = /\[(?:P|US\d+)\]\s*|\s*\((?:P|Priority: P\d)\)/g;

const CHECK_COMMAND =
  /^(?:git (?:add|commit)\b|(?:make|just|task|npm|pnpm|yarn|bun|npx|go|cargo|mvn|\.\/mvnw|gradle|\.\/gradlew|dotnet|bundle|rake|composer|uv|poetry|python3?|node|deno)\b.*\b(?:test|tests|lint|check|typecheck|type-check|build|vet|fmt|clippy|verify|pytest|rspec|tsc|vitest|jest|eslint)\b|(?:pytest|tsc|eslint|ruff|mypy|vitest|jest|rspec|golangci-lint)\b)/;
const COMMIT_WITH_MESSAGE =
  /^(?:git )?commit(?: (?:the|all|changes|work))*(?: with\b.*\bmessage\b| -a?m |\s*[:(`"][\s`"]*\w+(?:\([^)]*\))?: )/i;
/** A step in these words alone asks for nothing that the checks and the runner don't do. */
const ROUTINE_WORDS = new Set(
  `run re rerun running ensure verify confirm make sure check checks checkpoint final commit commits committed changes work
   test tests testing suite suites unit lint linter linters linting typecheck type build builds ci pass passes passing green clean succeed succeeds
   all the full whole entire existing project s and with that they it must should still again to no any before after next moving on proceeding continuing task phase step
   is are be nothing broken checker fix fixed resolve issues failures errors warnings regressions ask user if questions arise npm pnpm yarn go cargo pytest git`.split(
    /\s+/,
  ),
);
const STARTS_ROUTINE =
  /^(?:re|rerun|run|ensure|verify|confirm|make|commit|git|checkpoint|final)$|^(?:tests?|all|typecheck|lint|build) .*\b(?:pass(?:es)?|green|succeeds?)\b/;

const PERSON = `(?:manual(?:ly)?|human|user|by hand)(?: (?:only|step|action|task|test|check|verification|required|needed))*|for (?:the |a )?(?:user|human)|(?:requires|needs) (?:a )?human`;
/** `Manual review queue` is something to build. */
const PART_OF_A_PRODUCT = "queue|button|page|screen|form|flag|mode|option|endpoint|workflow";
const MANUAL = new RegExp(
  [
    String.raw`[[(](?:${PERSON})[\])]|[[(]manual(?: step)?(?:[,:;]| [–—-] )|\s[–—-] manual(?: step| only)?\.?$`,
    String.raw`^(?:${PERSON})\s*(?::|[–—-]\s)`,
    String.raw`^manually\b(?!-| \w{3,}[^e]ed\b)|^ask the user to\b(?!.*\b(?:before|when|whenever|if)\b)|\buser manual verification\b`,
    String.raw`^(?:test|verify|check|confirm) (?:manually|by hand)\b|^(?:test|verify|check|confirm) (?!.*\b(?:can|be|that)\b).* (?:manually|by hand)\.?$`,
    String.raw`^manual(?: (?:smoke|e2e|browser|ui|visual))? (?:test|verif|check|qa\b|review|validat|step|journey|smoke)(?!-in\b|\w* (?:${PART_OF_A_PRODUCT})\b)`,
  ].join("|"),
  "i",
);
const OPTIONAL =
  /^\(optional\)|^optional(?:ly\b|\s*(?::|[–—-]\s)|(?: (?:tasks|steps|extras))?$)|\[optional\]|\(optional\)[*_.]*$/i;

/** How other steps may name this one: `kind` is empty for a bare number. */
export interface Numbering {
  kind: string;
  number: string;
}

/** spec-kit translates its headings into the language of the request. */
export function withEnglishPhases(text: string): string {
  return text.replace(PHASE_IN_OTHER_WORDS, "Phase ");
}

function withNumberFirst(text: string): string {
  return withEnglishPhases(text).replace(DECORATION, "").replace(FINAL_PHASE, "Phase final");
}

export function numberingOf(text: string): Numbering | undefined {
  const [, kind = "", ofKind, bare] = NUMBER.exec(withNumberFirst(text)) ?? [];
  const number = ofKind ?? bare;
  return number === undefined ? undefined : numbered(kind, number);
}

/** The number of `T001` or `Task 1`. */
export function taskNumberOf(text: string): string | undefined {
  const { kind = "", number } = numberingOf(text) ?? {};
  return /^t(?:ask)?$/.test(kind) ? number : undefined;
}

export function numbered(kind: string, number: string): Numbering {
  const name = kind.toLowerCase().replace(/^(?:user stor(?:y|ies)|stories|us)$/, "story");
  return { kind: name.replace(/(?<=..)s$/, ""), number: number.toLowerCase().replace(/^0+(?=\d)/, "") };
}

/** A step's own words: `Phase 3: User Story 1 - Login (Priority: P1)` gives `Login`. */
export function wordsOf(text: string): string {
  const bare = text.replaceAll("**", "").replace(TAGS, "").replace(DECORATION, "").trim();
  const rest = numberingOf(bare) ? withNumberFirst(bare).replace(NUMBER, "") : bare;
  return rest === bare || rest === "" ? bare : wordsOf(rest);
}

/** Whether a step only runs the project's checks, or commits. */
export function isRoutine(text: string): boolean {
  if (COMMIT_WITH_MESSAGE.test(wordsOf(text))) return true;
  const spoken = wordsOf(text)
    .replace(/`([^`]*)`/g, (_, code: string) => (CHECK_COMMAND.test(code) ? "run" : "code"))
    .replace(/^(commit\b[^"']*)["'].*["']$/i, "$1")
    .replace(/\b(?:task|phase|step) [\d.]+/gi, "task");
  const words: string[] = spoken.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const startsRight = [words[0] ?? "", words.join(" ")].some((start) => STARTS_ROUTINE.test(start));
  return startsRight && words.every((word) => ROUTINE_WORDS.has(word));
}

export function isManual(text: string): boolean {
  return MANUAL.test(wordsOf(text));
}

export function isOptional(text: string): boolean {
  return OPTIONAL.test(wordsOf(text));
}
