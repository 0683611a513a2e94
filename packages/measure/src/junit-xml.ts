import { maskKnownSecrets } from "@mission-ledger/system/secrets";
import { parseXml, XmlElement } from "@rgrove/parse-xml";

export interface TestCase {
  /** Its suites, file, classname and name, one to a line. Names repeat, so this may too. */
  id: string;
  outcome: "passed" | "failed" | "skipped";
  /** Why it failed. */
  message: string;
  /** It is no test, but the runner's word that a file of tests would not load. */
  isLoadFailure: boolean;
}

/** Jest and Node write a message's control characters as they are, and Node a test's diagnostics into comments. */
const NOT_XML =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
  /\u001b\[[\d;]*m|[\u0000-\u0008\u000b\u000c\u000e-\u001f\ufffe\uffff]|&#(?:x0*(?:[0-8bcef]|1[\da-f])|0*(?:[0-8]|1[124-9]|2\d|3[01]));/gi;
const COMMENT_OUTSIDE_CDATA = /(<!\[CDATA\[[\s\S]*?(?:\]\]>|$))|<!--[\s\S]*?(?:-->|$)/g;
/** vitest and Node name it after the file. pytest and Jest have words for it. */
const TEST_FILE = /^\S*\.[cm]?[jt]sx?$/;
const WOULD_NOT_LOAD = /^collection failure|Test suite failed to run/;

/** The tests in a JUnit report, with `folders` taken out of their names; or why it is none. */
export function readJunit(bytes: Buffer, folders: string[]): TestCase[] | { error: string } {
  const text = decoded(bytes).replace(NOT_XML, "").replace(COMMENT_OUTSIDE_CDATA, "$1").trim();
  if (text === "") return { error: "is empty" };
  const named = (name: string | undefined): string =>
    folders.reduce((rest, folder) => rest.replaceAll(`${folder}/`, "").replaceAll(folder, "."), name ?? "");
  const casesIn = (element: XmlElement, suites: string[]): TestCase[] => {
    const { name, file, classname } = element.attributes;
    if (element.name === "testcase") return [caseOf(element, [...suites, ...[file, classname, name].map(named)])];
    const inner = element.name === "testsuite" ? [...suites, named(name)] : suites;
    const own = childrenOf(element, "error", "failure").length > 0 ? [caseOf(element, inner)] : [];
    return [
      ...own,
      ...childrenOf(element, "testsuites", "testsuite", "testcase").flatMap((one) => casesIn(one, inner)),
    ];
  };
  try {
    const { root } = parseXml(text, { ignoreUndefinedEntities: true });
    return root && /^testsuites?$/.test(root.name) ? casesIn(root, []) : { error: "is not a JUnit report" };
  } catch (error) {
    return { error: `is cut short or is not XML: ${(error as Error).message.split("\n")[0]}` };
  }
}

/** A test's name for a person: without the parts that say nothing new. */
export function testName(id: string): string {
  const parts = id.split("\n").map((part) => part.trim());
  const isNew = (part: string, index: number): boolean =>
    index === parts.length - 1 ||
    !(["", "test", "pytest", "undefined"].includes(part) || parts.slice(index + 1).some((later) => later === part));
  return parts.filter(isNew).join(" > ");
}

export function looksLikeJunit(start: Buffer): boolean {
  return /<testsuites?\b|^\s*$/.test(decoded(start));
}

/** PowerShell's `>` writes UTF-16. */
function decoded(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}

function caseOf(element: XmlElement, parts: string[]): TestCase {
  const [problem] = childrenOf(element, "failure", "error");
  // GoogleTest and CTest say it in an attribute.
  const skips = childrenOf(element, "skipped");
  const isSkipped = skips.length > 0 || /^(?:notrun|disabled|skipped)$/.test(element.attributes.status ?? "");
  // pytest writes both where one subtest fails and another is skipped. Only Node's `todo` is allowed to fail.
  const mayFail = skips.some(({ attributes }) => attributes.type === "todo");
  const outcome = problem && !mayFail ? "failed" : isSkipped ? "skipped" : "passed";
  const [name = "", summary = ""] = [parts.at(-1), problem?.attributes.message];
  return {
    // A test may be named after its input, and its id is kept from one measurement to the next.
    id: maskKnownSecrets(parts.map((part) => part.replaceAll("\n", " ")).join("\n")),
    outcome,
    message: problem?.text.trim() || summary,
    isLoadFailure:
      outcome === "failed" && (TEST_FILE.test(name) || [summary, ...parts].some((words) => WOULD_NOT_LOAD.test(words))),
  };
}

function childrenOf({ children }: XmlElement, ...names: string[]): XmlElement[] {
  return children.filter((child): child is XmlElement => child instanceof XmlElement && names.includes(child.name));
}
