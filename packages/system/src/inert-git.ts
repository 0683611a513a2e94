// A repository that came as an archive brings its own git settings, and even a clone can hold a folder that git takes
// for a repository. Settings can name commands, which git runs though it is only asked to list or hash files.

/** The variables under which git runs no monitor and none of these filters, fetches nothing, and lists only the checkout. */
export function inertEnvironment(top: string | undefined, filterSettings: string[]): NodeJS.ProcessEnv {
  const settings = [
    ["core.fsmonitor", ""],
    ["safe.bareRepository", "explicit"],
    // An empty value is no command, and is false.
    ...filterSettings.map((name) => [name, ""]),
  ];
  const env: NodeJS.ProcessEnv = { GIT_ALLOW_PROTOCOL: "none", GIT_WORK_TREE: top };
  let count = Number(process.env.GIT_CONFIG_COUNT) || 0;
  for (const [name, value] of settings) {
    env[`GIT_CONFIG_KEY_${count}`] = name;
    env[`GIT_CONFIG_VALUE_${count}`] = value;
    count += 1;
  }
  return { ...env, GIT_CONFIG_COUNT: String(count) };
}
