import { project } from "./project.ts";

/** Lines of a shell agent. */
export const proposes = (reason) =>
  `echo '${JSON.stringify({ note: "Do the work", proposal: reason })}' > "$MISSION_RESULT"`;
export const says = (passed, reason = "It is needed") =>
  `echo '${JSON.stringify({ passed, reason, usd: 0.25 })}' > "$MISSION_RESULT"`;

/** It counts its starts in `$OUT/judged`, and keeps each brief. */
export const judge = (answer) => `echo "$MISSION_GAP" >> $OUT/judged; cat > $OUT/judge-$MISSION_GAP; ${answer}`;
export const byGap = (work) =>
  `cat > $OUT/brief-$MISSION_GAP; case $MISSION_GAP in ${Object.entries(work)
    .map(([gap, lines]) => `${gap}) ${lines};;`)
    .join(" ")} esac`;

export const SHOP = {
  "package.json": '{\n  "name": "shop",\n  "dependencies": {}\n}\n',
  ".gitignore": "node_modules\n",
  // As a package manager does, it installs what the manifest names.
  "install.sh":
    "mkdir -p node_modules; if grep -q csv package.json; then echo 'parse() { echo 3; }' > node_modules/csv; fi\n",
  "src/price": "10\n",
  "test/price.sh": 'test "$(cat src/price)" = 10\n',
  "test/name.sh": "grep -q shop package.json\n",
  "test/all.sh": "sh test/price.sh && sh test/name.sh\n",
};
export const ADDS_DEPENDENCY = `sed -i 's/{}/{ "csv": "1.0.0" }/' package.json; echo '. ./node_modules/csv; parse' > src/import.sh; ${proposes("The importer needs a CSV parser")}`;
export const CHANGES_ASSERTION = `echo 12 > src/price; sed -i s/10/12/ test/price.sh; echo '**PROPOSAL:** The test expects the old price'`;
export const CRITERIA = {
  tests: { id: "tests", check: "sh test/all.sh" },
  importer: { id: "importer", check: 'test "$(sh src/import.sh)" = 3' },
  price: { id: "price", check: 'test "$(cat src/price)" = 12' },
};

/** A shop whose importer needs a new dependency, and whose new price makes a test out of date. */
export function shop({ files, context, ...mission } = {}) {
  return project({
    context,
    files: { ...SHOP, ...files },
    mission: {
      setup: "sh install.sh",
      criteria: Object.values(CRITERIA),
      protect: ["package.json", "install.sh", { path: "test/**", allowNew: true, allowEdits: true }],
      agent: byGap({ importer: ADDS_DEPENDENCY, price: CHANGES_ASSERTION }),
      judge: judge(says(true)),
      ...mission,
    },
  });
}
