/** Whether the person's own arguments set one of these, as `--name`, `--name value` or `--name=value`. */
export function hasFlag(args: string[], ...names: string[]): boolean {
  return args.some((arg) => names.some((name) => arg === name || arg.startsWith(`${name}=`)));
}

export function flagValue(args: string[], name: string): string | undefined {
  const words = args.flatMap((arg) => (arg.startsWith(`${name}=`) ? [name, arg.slice(name.length + 1)] : [arg]));
  return words.includes(name) ? words[words.lastIndexOf(name) + 1] : undefined;
}
