const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|COOKIE|WEBHOOK|AUTH(?!OR(?!IZ))|(^|_)(PASS|PAT|DSN)($|_)|_PWD$/i;
const URL_PASSWORD = /:\/\/[^/:@\s]*:([^@\s]+)@/;
/** The first group of each is kept. Every repeat is bounded, since the text may be anything. */
const SECRET_SHAPES = [
  /()\b(?:sk-|[sr]k_(?:live|test)_|gh[oprsu]_|github_pat_|glpat-|xox[a-z]-|npm_|AKIA|AIza)(?=[\w-]{0,80}\d)[\w-]{16,400}/g,
  /()\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{0,2000}/g,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[\s\w+/=\\]{1,8000}/g,
  /(:\/\/[^/:@\s]{0,200}:)[^@/\s]{1,200}(?=@)/g,
  /(\bBearer )[\w.~+/=-]{16,8000}/g,
  /((?:KEY|TOKEN|SECRET|PASSWORD)=["']?)[^\s"'$]{6,400}/g,
];
/** Masking a shorter value, such as `true`, would garble ordinary words. */
const SHORTEST_SECRET = 6;
const MASK = "[masked]";

/** Replaces the values of secret-looking environment variables, and the passwords in any that are URLs. */
export function maskSecrets(text: string): string {
  // Every note passes through here, and Object.entries takes twice as long to read the environment.
  return Object.getOwnPropertyNames(process.env)
    .flatMap((name) => secretsIn(name, process.env[name] ?? ""))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((one, other) => other.length - one.length)
    .reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

/** A report is sent to others, and is often made in a shell without the run's variables. So it also goes by shape. */
export function maskForSharing(text: string): string {
  return SECRET_SHAPES.reduce((masked, shape) => masked.replace(shape, `$1${MASK}`), maskSecrets(text));
}

function secretsIn(name: string, value: string): string[] {
  const passwords = URL_PASSWORD.exec(value)?.slice(1) ?? [];
  if (!SECRET_NAME.test(name)) return passwords;
  return [value, JSON.stringify(value).slice(1, -1), ...value.split(/\r?\n/), ...passwords];
}
