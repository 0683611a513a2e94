export const MAX_CRITERIA = 1000;
export const MAX_AGENTS = 10;
export const MAX_PARALLEL = 64;
