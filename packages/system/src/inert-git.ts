// A repository that came as an archive brings its own git settings, and even a clone can hold a folder that git takes
// for a repository. Settings can name commands, which git runs though it is only asked to list or hash files.

/** The variables under which git runs no monitor and none of these filters, fetches nothing, and lists only the checkout. */
export function inertEnvironment(top: string | undefined, filterSettings: string[]): NodeJS.ProcessEnv {
  // An empty value is no command, and is false. Git before 2.31 knows only the first form, and stops at the second.
  const emptied = ["core.fsmonitor", ...filterSettings].map((name) =>
    name.includes("=") ? `${quoted(name)}=''` : quoted(`${name}=`),
  );
  const settings = [process.env.GIT_CONFIG_PARAMETERS, quoted("safe.bareRepository=explicit"), ...emptied];
  // This is how git hands on its `-c` options. `GIT_CONFIG_COUNT` needs 2.31.
  return { GIT_ALLOW_PROTOCOL: "none", GIT_WORK_TREE: top, GIT_CONFIG_PARAMETERS: settings.filter(Boolean).join(" ") };
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
