import { PATH_VARIABLES } from "./toolchains.ts";

/** They describe the person's terminal, language and tools. One that moves a cache or a home is not among them. */
const HARMLESS = [
  ...["PATH", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "NO_COLOR", "FORCE_COLOR", "CI", "TZ", "LANG"],
  ...["LANGUAGE", "LC_*", "LOCALE_ARCHIVE", "SOURCE_DATE_EPOCH", "GIT_AUTHOR_*", "GIT_COMMITTER_*", "EMAIL"],
  ...["GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_LFS_SKIP_SMUDGE", "HUSKY", "LEFTHOOK", "SKIP"],
  ...["CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "CPATH", "CMAKE_*", "PKG_CONFIG_*"],
  ...["LIBRARY_PATH", "LD_LIBRARY_PATH", "NIX_*", "OMP_*", "OPENBLAS_*", "MKL_*"],
  ...["NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "npm_config_*", "NPM_CONFIG_*", "YARN_*", "COREPACK_*", "BUN_CONFIG_*"],
  ...["PYTHON*", "PIP_*", "UV_*", "POETRY_VIRTUALENVS_*", "PYENV_*", "CONDA_DEFAULT_ENV", "TOX_*"],
  ...["GOFLAGS", "GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOTOOLCHAIN", "GOOS", "GOARCH", "CGO_*"],
  ...["RUSTFLAGS", "RUSTUP_*", "RUST_*", "CARGO_*", "RBENV_*", "BUNDLE_MIRROR__*", "ASDF_*", "MISE_*", "DOTNET_*"],
  ...["JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS", "CHROME_BIN", "CHROME_PATH", "PUPPETEER_*", "PLAYWRIGHT_*"],
  ...PATH_VARIABLES,
];
/** A wildcard above also matches these. */
const NOT_HARMLESS =
  /KEY|TOKEN|SECRET|PASS(WORD|PHRASE|$)|CREDENTIAL|AUTH(?!OR_)|_OTP$|USERNAME|CACHE(_DIR|_FOLDER)?$|STORE_DIR|(?<!GO|NO)PROXY$|^CARGO_(HOME|(BUILD_)?TARGET_DIR)$|^PYTHONUSERBASE$|^npm_config_(\w*prefix|\w+config)$/i;

export function matcherOf(patterns: string[]): RegExp {
  const sources = patterns.map((pattern) => pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*"));
  return new RegExp(`^(${sources.join("|")})$`);
}

/** The person's variables that every sandbox has. */
export function harmlessVariables(): Record<string, string> {
  const harmless = matcherOf(HARMLESS);
  const passed = Object.entries(process.env).filter(([name]) => harmless.test(name) && !NOT_HARMLESS.test(name));
  return Object.fromEntries(passed.map(([name, value = ""]) => [name, withoutLogins(value)]));
}

export function withoutLogins(text: string): string {
  return text.replace(/(:\/\/)[^/\s]*@/g, "$1");
}

/** What makes each tool use the proxy at this port. */
export function proxyVariables(port: number, inherited: Record<string, string | undefined>): Record<string, string> {
  const [url, direct] = [`http://127.0.0.1:${port}`, "localhost,127.0.0.1,::1,0.0.0.0"];
  const java = [
    ...["http", "https"].flatMap((scheme) => [`-D${scheme}.proxyHost=127.0.0.1`, `-D${scheme}.proxyPort=${port}`]),
    "-Daether.connector.http.useSystemProperties=true",
  ];
  const names = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"];
  return {
    ...Object.fromEntries(names.map((name) => [name, url])),
    ...Object.fromEntries(
      ["MAVEN_OPTS", "GRADLE_OPTS"].map((name) => [name, [inherited[name] ?? [], java].flat().join(" ")]),
    ),
    NO_PROXY: direct,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: "1",
  };
}
