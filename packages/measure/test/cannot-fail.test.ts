import { whyCannotFail } from "@mission-ledger/measure/cannot-fail";
import { expect, it } from "vitest";

const scripts = (all) => ({ "package.json": JSON.stringify({ scripts: all }) });
function why(check, files = {}) {
  const read = (path) => files[path.replace(/^\.\//, "")];
  const manifests = () => Object.keys(files).filter((path) => path.endsWith("package.json"));
  return whyCannotFail(typeof check === "string" ? { check } : check, { read, manifests });
}

it.each([
  ["npm test | tail", "`| tail` hides a failure of `npm test`"],
  ["./t 2>&1 | grep -v ok | /usr/bin/tee log", "| tee"],
  ["./t | awk '{print $1}'", "| awk"],
  ["a && b || true", "|| true"],
  ["(./t || :)", "|| :"],
  ["./t && echo ok || echo failed", "|| echo failed"],
  ["./t; exit 0", "; exit 0"],
  ['./t; echo "exit: $?"', "; echo"],
  ["./t > log 2>&1; tail -5 log", "; tail -5 log"],
  ["./t; rm -rf tmp", "; rm"],
  ["./t | tail; exit $?", "| tail"],
  ["./t || true # for now", "|| true"],
  ["sh -c 'pytest | head'", "| head"],
  ["npm run build && pytest | tail", "| tail"],
  ["if ./t; then echo ok; else echo no; fi", "`if`"],
  ["for f in test/*; do node $f || true; done", "|| true"],
  ["ruff check --exit-zero", "--exit-zero"],
  ["gofmt -l .", "gofmt -l"],
  ["npm test", "`| tail`, in the test script in package.json,", scripts({ test: "vitest run | tail -5" })],
  ["yarn ci", "the unit script", scripts({ ci: "tsc && npm run -s unit", unit: "jest || true" })],
  ["cd web && pnpm test", "web/package.json", { "web/package.json": scripts({ test: "jest | cat" })["package.json"] }],
  [
    "make test",
    "the test target in Makefile",
    { Makefile: "T := pytest\r\ntest: build\r\n\t@$(T) \\\r\n\t| tail\r\n" },
  ],
  ["make -C a", "`-`", { "a/Makefile": ".PHONY: all\nall: check\ncheck:\n\t-go test ./...\n\t@echo done\n" }],
  ["./t.sh", "in t.sh", { "t.sh": "#!/bin/bash\nset -eu\ncd a || exit 1\n. .venv/bin/activate\npytest | tee log\n" }],
  ["bash t.sh", "; echo finished", { "t.sh": "cat <<EOF\nexit 1\nEOF\nnode a.js\necho finished\n" }],
  [{ measure: "ruff check --no-fix", count: "." }, "fix-only", { "pyproject.toml": "[tool.ruff]\nfix-only = true" }],
])("%j can't fail, for %s", (check, words, files = {}) => {
  expect(why(check, files)).toContain(words);
});

it.each([
  ["true"],
  ["bash -o pipefail -c './t | tail'"],
  ["set -o pipefail; ./t | tail"],
  ["set -e; ./t; echo ok"],
  ["./t || exit 1; echo ok"],
  ["./t || exit; echo ok"],
  ["./t || { echo failed; exit 1; }"],
  ["./t || ./t"],
  ["./t | jq -e .ok"],
  ["./t | awk '$1 > 5 { exit 1 }'"],
  ["rm x || true; ./t | grep -q 'a | tail'"],
  ["./t && (docker compose -f test.yml down || true)"],
  ["npm test && git log | head"],
  ["npm test | tee log; grep -q passed log"],
  ["npm test; code=$?; rm -rf tmp; exit $code"],
  ["npm test | tail; exit $PIPESTATUS"],
  ["! grep -r TODO src | head -1 | grep ."],
  ['test -z "$(gofmt -l . | head)"'],
  ["if grep -q TODO a; then exit 1; fi; echo ok"],
  ["case $(./t) in ok) echo fine;; *) exit 1;; esac; echo done"],
  ["echo 'a || true' > b && ./t"],
  ["sh t.sh", { "t.sh": 'die() { echo "$1"; exit 1; }\nnpm test || die failed\necho ok\n' }],
  ["./t.sh", { "t.sh": "#!/bin/sh -e\npytest\necho ok\n" }],
  ["./t.py", { "t.py": "#!/usr/bin/env python3\na | tail\n" }],
  ["npm test", scripts({ pretest: "rm -r dist || true", test: "jest", posttest: "kill $(cat pid) || true" })],
  ["npm test", scripts({ test: "npm test" })],
  ["make test", { Makefile: "test:\n\t-rm out\n\tpytest\n\t@echo ok\n" }],
  ["make test", { Makefile: "SHELL := bash\n.SHELLFLAGS := -o pipefail -c\ntest:\n\tpytest | tee log\n" }],
  [{ check: "pytest --junitxml=r.xml || true", junit: "r.xml" }],
  [{ measure: "ruff check --no-fix-only", count: "." }, { "ruff.toml": "fix-only = true" }],
])("%j can", (check, files = {}) => {
  expect(why(check, files)).toBeUndefined();
});
