// Apart from `secrets.ts`, so that a command which masks nothing, such as a warm `tick`, doesn't load that.

export const unreadProjects: Set<string> = new Set();

/** Makes known the secrets in a project's `.env` and the like. They are read when text is next masked. */
export function watchSecrets(root: string): void {
  unreadProjects.add(root);
}
