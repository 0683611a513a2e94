import { hostProject } from "./harness.ts";
import { extensionScenarios, sessionScenarios } from "./session-scenarios.ts";

const prompt = (text) => ["--approve", "-p", text];
const resume = (text) => ["--continue", ...prompt(text)];
const installed = sessionScenarios("pi", { start: (script) => hostProject("pi", { script }), prompt, resume });
extensionScenarios(installed, { prompt });
