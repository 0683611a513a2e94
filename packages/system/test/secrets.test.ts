import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { OutputLog, Tail } from "../src/output.ts";
import { watchSecrets } from "../src/secret-projects.ts";
import { secretsInFile, secretsInVariable } from "../src/secret-values.ts";
import { learnSecrets, maskFields, maskSecrets } from "../src/secrets.ts";

afterEach(() => vi.unstubAllEnvs());

function folderWith(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "secrets-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  return root;
}

const valuesIn = (file, text) => secretsInFile(file, text).map(({ value }) => value);
const textOf = (characters, minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(...characters), minLength, maxLength });
const password = textOf("abcdefgXYZ0189-_!*+", 6, 24).map((text) => `p${text}w`);

/** Each file also has ordinary values. */
const FILES = [
  [".env", (value) => `PORT=3000\nDB_PASSWORD=${value}\nNODE_ENV=production\n`],
  [".env", (value) => `# the database\nexport DB_PASSWORD="${value}" # it's mine\nHOST=localhost`],
  [".env", (value) => `PORT = 3000\n\nApiKey = '${value}'\n`],
  [".env", (value) => `API_TOKEN=${value} # rotate in May\n# OLD=1\n`],
  [".env", (value) => `DATABASE_URL=postgres://app:${value}@localhost:5432/app\n`],
  [".env", (value) => `DATABASE_URL="postgres://app:${encodeURIComponent(value).replaceAll("!", "%21")}@db/app"\n`],
  [".env", (value) => `DB="Server=localhost;User Id=sa;Password=${value};Encrypt=false"\n`],
  [".env", (value) => `SIGNING_KEY="first-line-of-it\n${value}\n"\nPORT=3000\n`],
  [".env", (value) => `GOOGLE='{"type":"service_account","client_secret":"${value}"}'\n`],
  [".npmrc", (value) => `registry=https://registry.example.com/\n//registry.example.com/:_authToken=${value}\n`],
  [".npmrc", (value) => `//localhost:4873/:_authToken="${value}"\n`],
  ["local.yml", (value) => `db: {host: localhost, password: ${value}}\n`],
  [".npmrc", (value) => `_auth=${Buffer.from(`ada:${value}`).toString("base64")}\n`],
  ["local.json", (value) => JSON.stringify({ port: 3000, db: { host: "localhost", password: value } })],
  ["local.json", (value) => JSON.stringify({ debug: true, apiKeys: ["", value], env: "production" }, null, 2)],
  ["local.json", (value) => JSON.stringify({ secrets: { stripe: value }, env: "production" }, null, 2)],
  ["local.yml", (value) => `db:\n  host: localhost\n  password: ${value}\n`],
  ["local.yml", (value) => `token: >-\n  ${value}\nhost: localhost\n`],
  ["local.yml", (value) => `api_keys:\n  - ${value}\nhost: localhost\n`],
  ["local.yml", (value) => `environment:\n  - API_KEY=${value}\n  - NODE_ENV=production\n`],
  ["local.toml", (value) => `[db]\nport = 3000\nlogin = { user = "app", password = "${value}" }\n`],
  ["credentials", (value) => `[default]\naws_secret_access_key = ${value}\n; region\n`],
  [".netrc", (value) => `machine example.com login ada password ${value}\n`],
  [".pgpass", (value) => `localhost:5432:app:app:${value}\n`],
  ["settings.xml", (value) => `<server><id>production</id><password>${value}</password></server>`],
  [".env", (value) => `DBPASS=${value}\nCOMPASS=production\n`],
  [".env", (value) => `BASIC_AUTH=admin:${value}\nPORT=3000\n`],
  [".env", (value) => `DB=Pwd=${value};Server=localhost\n`],
  [".env", (value) => `DB=app:${value}@tcp(localhost:3306)/app\n`],
  [".env", (value) => `DB=jdbc:oracle:thin:app/${value}@localhost:1521/app\n`],
  [".env", (value) => `JAVA_OPTS=-Xmx1g -Ddb.password=${value}\n`],
  [".env", (value) => `ARGS="--password ${value}"\n`],
  [".envrc", (value) => `export API_KEY="\${API_KEY:-${value}}"\n`],
  [".envrc", (value) => `export API_KEY=${value} PORT=3000\n`],
  [".envrc", (value) => `API_KEY=${value}; export API_KEY\n`],
  [".yarnrc", (value) => `"//registry.example.com/:_authToken" "${value}"\n`],
  ["local.fish", (value) => `set -gx API_KEY ${value}\nset -gx NODE_ENV production\n`],
  ["local.php", (value) => `define('DB_PASSWORD', '${value}');\n`],
  ["local.php", (value) => `return ['host' => 'localhost', 'password' => '${value}'];\n`],
  ["local.py", (value) => `os.environ["API_KEY"] = "${value}"\n`],
  ["local.json", (value) => JSON.stringify({ headers: { Authorization: `Bearer ${value}` } })],
  ["local.json", (value) => JSON.stringify({ values: [{ key: "apiKey", value }] }, null, 2)],
  ["local.yml", (value) => `env:\n  - name: API_KEY\n    value: ${value}\n`],
  ["local.yml", (value) => `password:\n  ${value}\nhost: localhost\n`],
  ["local.yml", (value) => `password: &shared ${value}\n`],
  ["app.config", (value) => `<add key="ApiKey" value="${value}" />`],
  ["token.txt", (value) => `${value}\n`],
];
const SAVED = [
  (text) => text,
  (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
];
const PRINTED = [
  (value) => value,
  (value) => JSON.stringify({ got: value }),
  (value) => `?next=${encodeURIComponent(value)}`,
  (value) => `${value.slice(0, 3)}\u001b[7m${value.slice(3)}\u001b[27m`,
];

describe("what is a secret", () => {
  it.each(FILES.map(([name, write]) => [name, write("VALUE"), write]))("in %s: %j", async (name, _, write) => {
    const root = folderWith();
    const property = fc.asyncProperty(password, fc.constantFrom(...SAVED), async (value, save) => {
      rmSync(join(root, name), { force: true });
      writeFileSync(join(root, name), save(write(value)));
      await learnSecrets(root, [name]);
      expect(maskSecrets(`got ${value}.`)).toBe("got [masked].");
      for (const print of PRINTED) expect(maskSecrets(print(value))).toContain("[masked]");
      const ordinary = "PORT=3000 NODE_ENV=production localhost registry.example.com service_account";
      expect(maskSecrets(ordinary)).toBe(ordinary);
    });
    await fc.assert(property, { seed: 19 + write("").length, numRuns: 5 });
  });

  it("a long random value, whatever its name", () => {
    const alphabets = ["0123456789abcdef", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/"];
    const bytes = fc.noBias(fc.uint8Array({ minLength: 32, maxLength: 48 }));
    const property = fc.property(bytes, fc.constantFrom(...alphabets), (some, alphabet) => {
      const value = Array.from(some, (byte) => alphabet[byte % alphabet.length]).join("");
      for (const text of [`STRIPE=${value}`, `# STRIPE="${value}"`, `{"a":["${value}"]}`, value])
        expect(valuesIn("local", text)).toContain(value);
    });
    fc.assert(property, { seed: 19, numRuns: 100 });
  });

  it("a number, where the name leaves no doubt", () => {
    for (const text of ["API_KEY=83920174", "ADMIN_PIN=83920174", '{"port":1,"password":83920174}'])
      expect(valuesIn("local", text)).toContain("83920174");
  });

  it("not the name of the variable that a setting refers to", () => {
    expect(valuesIn(".env", "API_KEY=env:OPENAI_API_KEY")).not.toContain("OPENAI_API_KEY");
  });

  it("each line of a private key", () => {
    const lines = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "dummydummydummydummy=="];
    const pem = ["-----BEGIN PRIVATE KEY-----", ...lines, "-----END PRIVATE KEY-----", ""].join("\n");
    for (const text of [pem, `PEM="${pem}"`, JSON.stringify({ private_key: pem })])
      expect(valuesIn("local", text).sort()).toEqual(lines);
  });

  it.each([
    "PORT=3000",
    "MODEL=claude-3-5-sonnet-20241022",
    "MODEL=gpt-4o-mini-2024-07-18",
    "APP=MyCompanyProductNameService",
    "BUCKET=acme-uploads-eu-west-1",
    "API=https://api.example.com/v1/customers?limit=100",
    "SINCE=2026-01-04T09:17:00Z",
    "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app_development",
    "REGISTRY=http://localhost:4873/@acme/widgets",
    "NEXTAUTH_URL=http://localhost:3000",
    "AUTH_URL=https://login.example.com",
    "AUTH_PROVIDER=github",
    "MAX_TOKENS=100000",
    "TOKEN_LIFETIME=30 days",
    "SORT_KEY=created_at",
    "COOKIE_SAMESITE=strict",
    "API_KEY_HEADER=X-Api-Key",
    "TOKEN_HEADER=Authorization",
    "PASSWORD_HASHER=argon2",
    "PRIVATE_BUCKET=uploads",
    "NODE_PIN=v20.19.0",
    "PWD=/home/zoë/project",
    "KEYBOARD_LAYOUT=qwerty",
    "GIT_CONFIG_KEY_0=safe.directory",
    "GIT_AUTHOR_NAME=Ada Lovelace",
    "GOOGLE_APPLICATION_CREDENTIALS=/home/ada/keys/service.json",
    "SSH_AUTH_SOCK=/run/user/1000/keyring/ssh",
    "PWD=/home/ada/project",
    "API_KEY=your-api-key-here",
    "API_KEY={{apiKey}}",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: as `.npmrc` has it
    "_authToken=${NPM_TOKEN}",
  ])("not %s", (line) => {
    const [, name, value] = /(.*?)=(.*)/.exec(line);
    expect([valuesIn(".env", line), secretsInVariable(name, value)]).toEqual([[], []]);
  });

  it("not what the committed example has too, though an edit to the example changes nothing", () => {
    const root = folderWith({ ".env.example": "JWT_SECRET=only-for-development\n" });
    execFileSync("sh", ["-c", "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a"], {
      cwd: root,
    });
    for (const name of [".env", ".env.example"])
      writeFileSync(join(root, name), "JWT_SECRET=only-for-development\nAPI_KEY=really-private\n");
    watchSecrets(root);
    expect(maskSecrets("JWT_SECRET=only-for-development really-private")).toBe(
      "JWT_SECRET=only-for-development [masked]",
    );
  });

  it("nothing is read through a link that leaves the project, unless the mission carries it", async () => {
    const [root, outside] = [folderWith(), folderWith({ shared: "API_KEY=kept-elsewhere" })];
    symlinkSync(join(outside, "shared"), join(root, ".env"));
    watchSecrets(root);
    expect(maskSecrets("kept-elsewhere")).toBe("kept-elsewhere");
    await learnSecrets(root, [".e*"]);
    expect(maskSecrets("kept-elsewhere")).toBe("[masked]");
  });
});

describe("masking", () => {
  it.each([
    ["ghp_0123456789abcdefDUMMY.", "[masked]."],
    ["psql postgres://app:p@ss-unknown@db/app", "psql postgres://app:[masked]@db/app"],
    ["-H 'Authorization: Bearer abcdefghijklmnopqr'", "-H 'Authorization: Bearer [masked]'"],
    ["MY_TOKEN=unknown npm test --password=unknown", "MY_TOKEN=[masked] npm test --password=[masked]"],
    ['{"out":"A_KEY=unknown\\"","apiKey":"a1B2c3D4e5F6g7H8"}', '{"out":"A_KEY=[masked]\\"","apiKey":"[masked]"}'],
    ["sorted(rows, key=lambda r: f(token=self.token))", "sorted(rows, key=lambda r: f(token=self.token))"],
    ["\u001b[31mred\u001b[0m", "\u001b[31mred\u001b[0m"],
  ])("%j gives %j, once and for all", (text, expected) => {
    expect([maskSecrets(text), maskSecrets(expected)]).toEqual([expected, expected]);
  });

  it("covers secrets that overlap, and one anywhere inside base64", () => {
    vi.stubEnv("A_TOKEN", "overlapping-one").stubEnv("B_TOKEN", "one-and-another");
    expect(maskSecrets("<overlapping-one-and-another>")).toBe("<[masked]>");
    for (const user of ["a", "ab", "abc"])
      expect(maskSecrets(btoa(`${user}:overlapping-one!`))).toMatch(/^.{0,7}\[masked\].{0,5}$/);
  });

  it("leaves a command's ids and mission alone, and nothing else", () => {
    vi.stubEnv("DB_PASSWORD", "billing");
    const exact = { gap: "billing", mission: { mission: "Mend billing" }, pins: { billing: "1" } };
    const command = (word) => ({
      ...exact,
      findings: [{ files: [`${word}.js`], tests: [word] }],
      data: { [word]: 1, gap: word },
    });
    expect(maskFields(command("billing"))).toEqual(command("[masked]"));
  });

  it("leaves no part of a secret in a log or a tail, wherever chunks, streams and cuts fall", () => {
    const secret = "Zq-tell-nobody-Zq";
    vi.stubEnv("A_TOKEN", secret);
    const path = join(folderWith(), "log");
    const cases = [
      fc.constantFrom(900, 300_000, 700_000),
      fc.constantFrom("\n", " "),
      fc.integer({ min: 1, max: 9000 }),
    ];
    const property = fc.property(...cases, fc.constantFrom(...PRINTED), (size, gap, step, print) => {
      const unit = `${print(secret)}${".".repeat(step % 97)}${gap}`;
      const bytes = Buffer.from(unit.repeat(Math.ceil(size / unit.length)));
      const [log, tail] = [new OutputLog(path), new Tail(step + 200)];
      const length = size < 1000 ? (step % 7) + 1 : step + 4000;
      for (let at = 0; at < bytes.length; at += length) {
        for (const one of [log, tail]) one.add(bytes.subarray(at, at + length));
        if (size < 1000) log.add(Buffer.from("noise\n"), "stderr");
      }
      log.close();
      for (const text of [readFileSync(path, "utf8"), tail.text()])
        expect([text.includes("[masked]"), /Z|q/.test(text)]).toEqual([true, false]);
    });
    fc.assert(property, { seed: 19, numRuns: 20 });
  });
});
