import { extensionScenarios } from "./extension-scenarios.ts";
import { hostProject } from "./harness.ts";
import { sessionScenarios } from "./session-scenarios.ts";

const prompt = (text) => ["--approve", "-p", text];
const resume = (text) => ["--continue", ...prompt(text)];
const installed = sessionScenarios("pi", { start: (script) => hostProject("pi", { script }), prompt, resume });
extensionScenarios(installed, ["--approve"]);
