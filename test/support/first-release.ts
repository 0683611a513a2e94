import { releaseCli } from "./releases.ts";

export const firstReleaseCli = () => releaseCli("0.1");
