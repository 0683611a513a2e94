const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|COOKIE|WEBHOOK|AUTH(?!OR(?!IZ))|(^|_)(PASS|PAT|DSN)($|_)|_PWD$/i;
const URL_PASSWORD = /:\/\/[^/:@\s]*:([^@\s]+)@/;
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

function secretsIn(name: string, value: string): string[] {
  const passwords = URL_PASSWORD.exec(value)?.slice(1) ?? [];
  if (!SECRET_NAME.test(name)) return passwords;
  return [value, JSON.stringify(value).slice(1, -1), ...value.split(/\r?\n/), ...passwords];
}
