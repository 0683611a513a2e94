export const blocked = (cause, reason, rest) => ({ action: "BLOCKED", role: "human", cause, reason, ...rest });
