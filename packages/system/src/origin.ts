/** The project that a private checkout was made from, for an agent whose host must behave there as it does at home. */
export interface Origin {
  /** The top of the person's own checkout, and then that of the mission's worktree, if it has one. */
  homes: string[];
  /** The top of the private checkout. */
  top: string;
  /** The files that `carry` put there, from its top. */
  carried: string[];
  /** The files outside the project that its instructions import. */
  imported: string[];
  /** Puts a file in the checkout until the agent has ended. With no content, it hides what is there. */
  put(path: string, content: Uint8Array | string | undefined, options?: { mode?: number }): void;
}
