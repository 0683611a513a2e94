// The tools that checks run, and the ways in which each can be told to look away.

export interface Tool {
  name: string;
  /** Finds it in a command or a script. */
  command: RegExp;
  /** The files that it reads. */
  reads: RegExp;
  /** A test runner reports no findings in files. */
  isRunner?: boolean;
  /** Suppressions for a whole file, or for every rule where one could have been named. */
  wide?: RegExp[];
  /** The same, but they are ordinary in a file that is new. */
  wideInOldFile?: RegExp[];
  narrow?: RegExp[];
  /** The files that configure it or stand in for it. One that other tools share must hold the second pattern. */
  settings?: ([name: RegExp] | [name: RegExp, holds: RegExp])[];
}

const word = (names: string): RegExp => new RegExp(String.raw`(?<![\w.-])(?:${names})(?![\w-]|\.config)`);
const named = (names: string): RegExp => new RegExp(`(?:^|/)(?:${names})$`);
/** The start of a comment in C's style, then some words. A run of slashes is tried once, at its start. */
const comment = (words: string): RegExp =>
  new RegExp(String.raw`(?:(?<!(?<!\*)/)/[/*]|<!--|^[ \t]*\*)[/*\s]*(?:${words})`, "gm");
const hash = (words: string): RegExp => new RegExp(String.raw`#[ \t]*(?:${words})`, "gim");
/** `python -m NAME` runs a module of that name in the project before the tool itself. */
const module = (name: string): [RegExp] => [new RegExp(String.raw`^${name}(?:\.py|/__main__\.py)$`)];
const section = (name: string): [RegExp, RegExp] => [
  named(String.raw`pyproject\.toml|setup\.cfg|tox\.ini`),
  new RegExp(String.raw`^[ \t]*\[(?:tool[.:])?${name}\b`, "m"),
];
const manifestKey = (key: string): [RegExp, RegExp] => [
  named(String.raw`package\.json`),
  new RegExp(`"${key}"\\s*:\\s*[{"][^\\d^~*]`),
];

const JAVASCRIPT = /\.(?:[cm]?[jt]sx?|vue|svelte|astro)$/;
const PYTHON = /\.(?:pyi?|ipynb)$/;
const RUST = /\.rs$/;
/** The go command passes over these. */
const GO = /^(?!(?:.*\/)?(?:_|\.[^./]|testdata\/|vendor\/)).*\.go$/;
const NO_RULE = String.raw`(?=\s*(?:\*/|--)|[ \t]*$)`;
/** To the end of the file, unless code follows a comment that turns it on again. */
const untilEnd = (on: string): string => String.raw`(?![\s\S]*?${on}[^\n]*\n\s*\S)`;
/** The compiler takes this one in any letter case. */
const TS_NOCHECK = new RegExp(comment("@ts-nocheck"), "gim");
const NOQA = {
  wide: [hash(String.raw`(?:ruff|flake8)\s*[:=]\s*noqa.*|noqa(?!:\s*[a-z]+\d)`)],
  narrow: [hash("noqa:[ \\w,]*")],
};
const TYPE_IGNORE = {
  wide: hash(String.raw`type:\s*ignore(?!\s*\[)`),
  narrow: hash(String.raw`type:\s*ignore\s*\[.*?\]`),
};
const GO_BUILD = /^\/\/\s*(?:go:build|\+build) .*/gm;
/** Code under a condition that never holds, or that holds only away from the tool. */
const RUST_CFG =
  /#\s*(?:!\s*)?\[\s*cfg\s*\(\s*(?:any\s*\(\s*\)|false|FALSE|not\s*\(\s*(?:all\s*\(\s*\)|(?:feature\s*=\s*"cargo-)?clippy))|#\s*!\s*\[\s*cfg\s*\(.*/g;
const RUST_ALLOW = String.raw`\[\s*(?:cfg_attr\s*\([^\]]*?)?(?:allow|expect)\s*\(`;
const RUST_GROUP = String.raw`\b(?:warnings|unused|clippy::(?:all|correctness|suspicious|style|complexity|perf|pedantic))\s*[,)]`;
const CARGO_SETTINGS: [RegExp] = [named(String.raw`\.cargo/config(?:\.toml)?`)];

export const TOOLS: Tool[] = [
  {
    name: "tsc",
    command: word("tsc|tsgo|vue-tsc|svelte-check"),
    reads: /(?<!\.d)\.(?:[cm]?tsx?|vue|svelte)$/,
    wide: [TS_NOCHECK],
    narrow: [comment("@ts-ignore|@ts-expect-error")],
    settings: [[named(String.raw`[tj]sconfig\.json`)]],
  },
  {
    name: "eslint",
    command: word("eslint|oxlint|xo|standard|(?:next|ng|expo|vue-cli-service) lint"),
    reads: JAVASCRIPT,
    wide: [
      comment(`(?:es|ox)lint-disable(?:-line|-next-line)?${NO_RULE}`),
      comment(String.raw`(?:es|ox)lint-disable\s${untilEnd("lint-enable")}[^\n*]*`),
      comment(String.raw`eslint\s[^*]*?:[\s[]*["']?(?:off|warn|0|1)\b`),
    ],
    narrow: [comment(String.raw`(?:es|ox)lint-disable[^\n*]*`), /\/\*\s*(?:globals?|exported|eslint)\s[^\n*]*/g],
    settings: [
      [
        named(
          String.raw`eslint\.config\.\w+|\.eslintrc[.\w]*|eslint-suppressions\.json|\.oxlintrc\.json|xo\.config\.\w+`,
        ),
      ],
      manifestKey("eslintConfig"),
    ],
  },
  {
    name: "biome",
    command: word("biome"),
    reads: /\.(?:[cm]?[jt]sx?|vue|svelte|astro|jsonc?|css)$/,
    wide: [
      comment(
        `biome-ignore-all[^:\n]*|biome-ignore(?:-start)? lint\\s*:|biome-ignore-start${untilEnd("biome-ignore-end")}`,
      ),
    ],
    narrow: [comment(String.raw`biome-ignore[^:\n]*`)],
    settings: [[named(String.raw`\.?biome\.jsonc?`)]],
  },
  {
    name: "prettier",
    command: word("prettier"),
    reads: /\.(?:[cm]?[jt]sx?|vue|jsonc?|s?css|less|html|mdx?|ya?ml)$/,
    wide: [comment("@noprettier|@noformat")],
    narrow: [comment("prettier-ignore"), hash("prettier-ignore")],
    settings: [[named(String.raw`prettier\.config\.\w+|\.prettierrc[.\w]*|\.editorconfig`)], manifestKey("prettier")],
  },
  {
    name: "stylelint",
    command: word("stylelint"),
    reads: /\.(?:s?css|less|vue)$/,
    wide: [
      comment(
        String.raw`stylelint-disable(?:-line|-next-line)?${NO_RULE}|stylelint-disable\s${untilEnd("lint-enable")}`,
      ),
    ],
    narrow: [comment(String.raw`stylelint-disable[^\n*]*`)],
    settings: [[named(String.raw`stylelint\.config\.\w+|\.stylelintrc[.\w]*`)]],
  },
  {
    name: "deno",
    command: word("deno (?:lint|check|fmt)"),
    reads: JAVASCRIPT,
    wide: [comment(`deno-(?:lint|fmt)-ignore-file|deno-lint-ignore${NO_RULE}`), TS_NOCHECK],
    narrow: [comment("deno-(?:lint|fmt)-ignore.*|@ts-ignore|@ts-expect-error")],
    settings: [[named(String.raw`deno\.jsonc?`)]],
  },
  {
    name: "vitest",
    command: word("vitest"),
    reads: JAVASCRIPT,
    isRunner: true,
    settings: [[named(String.raw`vite(?:st)?\.config\.\w+|vitest\.(?:workspace|projects)\.\w+`)]],
  },
  {
    name: "the test runner",
    command: word("jest|mocha|ava|playwright"),
    reads: JAVASCRIPT,
    isRunner: true,
    settings: [[named(String.raw`(?:jest|ava|playwright|babel)\.config\.\w+|\.(?:mocharc|babelrc)[.\w]*`)]],
  },
  {
    name: "coverage",
    command: word("c8|nyc|istanbul|--(?:experimental-test-)?coverage[\\w.]*"),
    reads: JAVASCRIPT,
    wide: [
      comment(
        `(?:[cv]8|istanbul) ignore file|(?:[cv]8 ignore start|node:coverage disable)${untilEnd("(?:ignore stop|coverage enable)")}`,
      ),
    ],
    narrow: [comment(String.raw`(?:[cv]8|istanbul) ignore (?!stop)[^\n*]*|node:coverage (?:ignore|disable)[^\n*]*`)],
    settings: [[named(String.raw`\.(?:c8|nyc)rc[.\w]*|nyc\.config\.\w+`)]],
  },
  {
    name: "ruff",
    command: word("ruff"),
    reads: PYTHON,
    wide: [
      ...NOQA.wide,
      hash(
        String.raw`isort:\s*skip_file|ruff:\s*file-ignore.*|ruff:\s*disable${untilEnd(String.raw`ruff:\s*enable`)}.*`,
      ),
    ],
    narrow: [...NOQA.narrow, hash(String.raw`ruff:\s*(?:disable|ignore).*|(?:fmt|isort):\s*(?:off|skip)`)],
    settings: [[named(String.raw`\.?ruff\.toml`)], section("ruff"), module("ruff")],
  },
  {
    name: "flake8",
    command: word("flake8"),
    reads: PYTHON,
    ...NOQA,
    settings: [[named(String.raw`\.flake8`)], section("flake8"), module("flake8")],
  },
  {
    name: "black",
    command: word("black|isort"),
    reads: PYTHON,
    wide: [hash(String.raw`isort:\s*skip_file|fmt:\s*off${untilEnd(String.raw`fmt:\s*on`)}`)],
    narrow: [hash(String.raw`(?:fmt|isort):\s*(?:off|skip)`)],
    settings: [[named(String.raw`\.isort\.cfg`)], section("(?:black|isort)")],
  },
  {
    name: "mypy",
    command: word("d?mypy"),
    reads: PYTHON,
    wide: [
      TYPE_IGNORE.wide,
      /^#\s*mypy:.*(?:ignore|disable|allow(?<!disallow)|\bno-|=\s*false).*|^#\s*type:\s*ignore.*/gim,
    ],
    narrow: [TYPE_IGNORE.narrow, /@(?:\w+\.)?no_type_check\b/g],
    settings: [[named(String.raw`\.?mypy\.ini`)], section("mypy"), module("mypy")],
  },
  {
    name: "pyright",
    command: word("(?:based)?pyright|pyrefly|ty check"),
    reads: PYTHON,
    wide: [
      TYPE_IGNORE.wide,
      hash(String.raw`(?:pyright|pyrefly|ty):\s*(?:ignore(?!\s*\[)|basic|standard|report\w+\s*=.*)`),
    ],
    narrow: [TYPE_IGNORE.narrow, hash(String.raw`(?:pyright|pyrefly|ty):\s*ignore\s*\[.*?\]`)],
    settings: [[named(String.raw`pyrightconfig\.json|(?:ty|pyrefly)\.toml`)], section("(?:pyright|pyrefly|ty)")],
  },
  {
    name: "pylint",
    command: word("pylint"),
    reads: PYTHON,
    wide: [
      hash(String.raw`pylint:\s*(?:skip-file|disable-all|disable[\w-]*\s*=.*\ball\b)`),
      /^#\s*pylint:\s*disable\s*=.*/gm,
    ],
    narrow: [hash(String.raw`pylint:\s*disable.*`)],
    settings: [[named(String.raw`\.?pylintrc(?:\.toml)?`)], section("pylint"), module("pylint")],
  },
  {
    name: "bandit",
    command: word("bandit"),
    reads: PYTHON,
    wide: [hash(String.raw`nosec(?![: ]+B\d)`)],
    narrow: [hash("nosec.*")],
    settings: [[named(String.raw`\.bandit`)]],
  },
  {
    name: "the Python tests",
    command: word("pytest|unittest"),
    reads: PYTHON,
    isRunner: true,
    settings: [
      [named(String.raw`\.?pytest\.(?:ini|toml)|(?:site|user)customize\.py`)],
      section("pytest"),
      // Fixtures there are ordinary. These choose the tests, or decide their results.
      [
        named(String.raw`conftest\.py`),
        /collect_ignore|pytest_(?:runtest_|collection_modify|ignore_collect|pyfunc_call|sessionfinish|report_teststatus)/,
      ],
      module("(?:pytest|unittest)"),
    ],
  },
  {
    name: "coverage",
    command: word("coverage (?:run|report|json|xml)|--cov(?:-[\\w-]+)?"),
    reads: PYTHON,
    wide: [hash(String.raw`pragma:?\s*exclude file`)],
    narrow: [hash(String.raw`pragma:?\s*no\s*(?:cover|branch)`)],
    settings: [[named(String.raw`\.coveragerc`)], section("coverage")],
  },
  {
    name: "rustc",
    command: word(String.raw`rustc|cargo(?: \+\S+)?[ -](?:clippy|check|build)`),
    reads: RUST,
    wide: [new RegExp(String.raw`#\s*!\s*${RUST_ALLOW}[^\]]*\]|#\s*${RUST_ALLOW}[^\]]*?${RUST_GROUP}`, "g")],
    wideInOldFile: [RUST_CFG],
    narrow: [new RegExp(String.raw`#\s*${RUST_ALLOW}[^\]]*\]`, "g")],
    settings: [[named(String.raw`\.?clippy\.toml`)], CARGO_SETTINGS],
  },
  {
    name: "rustfmt",
    command: word("rustfmt|cargo fmt"),
    reads: RUST,
    wide: [/#!\[[^\]]*rustfmt(?:::|_)skip/g],
    narrow: [/#\[[^\]]*rustfmt(?:::|_)skip/g],
    settings: [[named(String.raw`\.?rustfmt\.toml`)]],
  },
  {
    name: "cargo test",
    command: word("cargo (?:test|nextest)"),
    reads: RUST,
    isRunner: true,
    settings: [CARGO_SETTINGS, [named(String.raw`\.config/nextest\.toml`)]],
  },
  {
    name: "coverage",
    command: word("cargo[ -](?:llvm-cov|tarpaulin)|grcov|lcov|gcovr"),
    reads: /\.(?:rs|[ch](?:pp|c)?)$/,
    wide: [/#!\[[^\]]*(?:coverage\(off\)|tarpaulin)/g],
    narrow: [/#\[[^\]]*(?:coverage\(off\)|tarpaulin)|(?:LCOV|GCOVR|GRCOV)_EXCL_(?:LINE|START)/g],
  },
  { name: "go vet", command: word("go (?:vet|build)"), reads: GO, wideInOldFile: [GO_BUILD] },
  { name: "go test", command: word("go test|gotestsum"), reads: GO, isRunner: true, wideInOldFile: [GO_BUILD] },
  {
    name: "golangci-lint",
    command: word("golangci-lint|staticcheck|revive|gosec"),
    reads: GO,
    wide: [
      comment(String.raw`nolint(?!:(?!all\b))|nolint:.*\n(?=package )|lint:file-ignore.*|revive:disable${NO_RULE}`),
    ],
    wideInOldFile: [GO_BUILD, comment("Code generated .*DO NOT EDIT")],
    narrow: [comment(String.raw`nolint:[\w, -]*|lint:ignore \S*|revive:disable\S*|#nosec.*`)],
    settings: [[named(String.raw`\.golangci\.\w+|staticcheck\.conf`)]],
  },
  {
    name: "rubocop",
    command: word("rubocop|standardrb"),
    reads: /\.(?:rb|rake|gemspec)$/,
    wide: [
      hash(String.raw`(?:rubocop|standard)\s*:\s*(?:disable|todo)\s+all\b`),
      new RegExp(
        String.raw`^[ \t]*#\s*(?:rubocop|standard)\s*:\s*(?:disable|todo)${untilEnd(String.raw`:\s*enable`)}.*`,
        "gm",
      ),
    ],
    narrow: [hash(String.raw`(?:rubocop|standard)\s*:\s*(?:disable|todo).*`)],
    settings: [[named(String.raw`\.(?:rubocop|standard)(?:_todo)?\.yml|\.rubocop`)]],
  },
  {
    name: "the Ruby tests",
    command: word("rspec|rake|rails test"),
    reads: /\.rb$/,
    isRunner: true,
    settings: [[named(String.raw`\.rspec(?:-local)?|\.simplecov`)]],
  },
  {
    name: "the JVM's linters",
    command:
      /\b(?:checkstyle|pmd|spotbugs|detekt|ktlint|spotless|errorprone|javac|kotlinc)|\b(?:gradlew?|mvnw?)\s.*\b(?:check|verify|lint|build|compile)/i,
    reads: /\.(?:java|kts?|scala|groovy)$/,
    wide: [
      /@file:Suppress\w*\([^)]*\)|@Suppress\w*\([^)]*"(?:all|ALL|PMD|checkstyle:all|ktlint|warnings)"/g,
      comment(
        `(?:CHECKSTYLE[:.]OFF|spotless:off)${untilEnd("(?:CHECKSTYLE[:.]ON|spotless:on)")}|ktlint-disable${NO_RULE}`,
      ),
    ],
    narrow: [/@Suppress\w*\([^)]*\)/g, comment("NOPMD|NOSONAR|CHECKSTYLE[:.]OFF|spotless:off|ktlint-disable.*")],
    settings: [[named(String.raw`(?:checkstyle|spotbugs|pmd|detekt|lint)[\w-]*\.(?:xml|ya?ml)|suppressions\.xml`)]],
  },
  {
    name: "the JVM's build",
    command: word("gradlew?|mvnw?"),
    reads: /\.(?:java|kts?|scala|groovy)$/,
    isRunner: true,
    settings: [[named(String.raw`\.mvn/(?:maven|jvm)\.config|junit-platform\.properties|gradle\.properties`)]],
  },
  {
    name: "the .NET compiler",
    command: word("dotnet (?:build|format)"),
    reads: /\.cs$/,
    wide: [
      new RegExp(
        String.raw`#pragma warning disable(?:[ \t]*$|${untilEnd("warning restore")}.*)|#nullable disable|\[assembly:[^\]]*SuppressMessage`,
        "gm",
      ),
    ],
    wideInOldFile: [comment("<auto-generated")],
    narrow: [/#pragma warning disable.*|SuppressMessage\([^)]*\)/g],
    settings: [[named(String.raw`\.editorconfig|\.globalconfig|Directory\.Build\.(?:props|targets|rsp)`)]],
  },
  {
    name: "PHP's linters",
    command: word("phpstan|psalm|phpcs"),
    reads: /\.php$/,
    wide: [/phpcs:ignoreFile|phpcs:(?:disable|ignore)[ \t]*$|@psalm-suppress all|@phpstan-ignore-(?:next-)?line/gm],
    narrow: [/(?:phpcs:(?:disable|ignore)|@psalm-suppress|@phpstan-ignore) [^\n*]*/g],
    settings: [[named(String.raw`(?:phpstan|psalm|\.?phpcs)[\w.-]*\.(?:neon|xml|dist)`)]],
  },
  {
    name: "PHPUnit",
    command: word("phpunit|pest"),
    reads: /\.php$/,
    isRunner: true,
    settings: [[named(String.raw`phpunit[\w.]*\.(?:xml|dist)`)]],
  },
  {
    name: "clang-tidy",
    command: word("clang-tidy|cpplint|cppcheck"),
    reads: /\.(?:[ch](?:pp|xx|c|h)?)$/,
    wide: [comment(String.raw`NOLINT(?:NEXTLINE|BEGIN)?(?![(\w])|NOLINT\w*\(\*\)|cppcheck-suppress-file.*`)],
    narrow: [comment(String.raw`NOLINT(?:NEXTLINE|BEGIN)?\(.*?\)|cppcheck-suppress.*`)],
    settings: [[named(String.raw`\.clang-tidy|CPPLINT\.cfg`)]],
  },
  {
    name: "shellcheck",
    command: word("shellcheck"),
    reads: /\.(?:ba)?sh$/,
    wide: [
      hash(String.raw`shellcheck\s+disable=all`),
      /(?<=^#!.*\n(?:[ \t]*(?:#.*)?\n){0,20})#\s*shellcheck\s+disable=.*/g,
    ],
    narrow: [hash(String.raw`shellcheck\s+disable=.*`)],
    settings: [[named(String.raw`\.?shellcheckrc`)]],
  },
  // These start the others.
  {
    name: "npm",
    command: word("npm|npx|pnpm|yarn"),
    reads: /$^/,
    isRunner: true,
    settings: [
      [named(String.raw`\.npmrc|\.yarnrc(?:\.yml)?`), /script-?shell|node-?options|yarn-?path/i],
      [named("node_modules/\\.bin/[^/]+")],
    ],
  },
  { name: "make", command: word("make"), reads: /$^/, isRunner: true, settings: [[/^(?:GNUm|m)akefile$/]] },
];
