// The variables and addresses with which an agent reaches a model.

import { homedir } from "node:os";
import { join } from "node:path";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import type { Access } from "@mission-ledger/system/sandbox";
import { learnSecretsIn } from "@mission-ledger/system/secrets";
import { stringsNamed, textOf } from "./read.ts";

type Variables = Record<string, unknown>;

export const ANTHROPIC = { env: ["ANTHROPIC_*"], network: ["api.anthropic.com"] };
export const OPENAI = { env: ["OPENAI_*"], network: ["api.openai.com", "*.api.openai.com", "chatgpt.com"] };
export const GOOGLE = {
  env: ["GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GENAI_*", "GOOGLE_GENERATIVE_AI_*", "GOOGLE_*_BASE_URL"],
  network: ["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com"],
};
/** By the start of their variables' names. Not Hugging Face or GitHub, whose tokens can also publish. */
const OTHERS = {
  AI_GATEWAY: ["ai-gateway.vercel.sh"],
  AZURE_OPENAI: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"],
  CEREBRAS: ["api.cerebras.ai"],
  DEEPSEEK: ["api.deepseek.com"],
  FIREWORKS: ["api.fireworks.ai"],
  GROQ: ["api.groq.com"],
  KIMI: ["api.kimi.com"],
  MINIMAX: ["api.minimax.io", "api.minimaxi.com"],
  MISTRAL: ["api.mistral.ai"],
  MOONSHOT: ["api.moonshot.ai", "api.moonshot.cn"],
  OLLAMA: [],
  OPENCODE_API: ["opencode.ai"],
  OPENROUTER: ["openrouter.ai"],
  TOGETHER: ["api.together.ai", "api.together.xyz"],
  XAI: ["api.x.ai"],
  ZAI: ["api.z.ai", "open.bigmodel.cn"],
};
export const USUAL_MODELS = joined(ANTHROPIC, OPENAI, GOOGLE, {
  env: Object.keys(OTHERS).map((name) => `${name}_*`),
  network: [...Object.values(OTHERS).flat(), "*.githubcopilot.com"],
});
export const OLLAMA = "localhost:11434";
const NAMES_A_SERVER = /base_?url$|api_?base$|endpoint(?:_url\w*)?$|^OLLAMA_HOST$/i;

export function joined(...all: Access[]): Record<"read" | "programs" | "env" | "network", string[]> {
  const every = (key: "read" | "programs" | "env" | "network"): string[] => [
    ...new Set(all.flatMap((one) => one[key] ?? [])),
  ];
  return { read: every("read"), programs: every("programs"), env: every("env"), network: every("network") };
}

/** Whether one of an `Access`'s `env` names this variable. */
export function isNamed(name: string, patterns: string[]): boolean {
  return patterns.some((pattern) => new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
}

/** The base URLs in a table of variables, or of providers. */
export function serversIn(settings: unknown): string[] {
  return stringsNamed(settings, NAMES_A_SERVER).filter((url) => /^(?:https?:\/\/[^\s{$]|[\w.-]+:\d+$)/.test(url));
}

/** For Amazon Bedrock. Of the person's profiles it gets the one in use, unless there is a key in the variables. */
export function bedrock(home: PrivateHome, variables: Variables): Access {
  const profile = String(variables.AWS_PROFILE ?? "default");
  const [config = "", credentials = ""] = ["config", "credentials"].map((name) => {
    const sections = textOf(join(homedir(), ".aws", name)).split(/^(?=\[)/m);
    return sections.find((one) => /^\[(?:profile +)?(.*?)\]/.exec(one)?.[1] === profile);
  });
  learnSecretsIn(".env", credentials);
  home.write(".aws/config", config);
  if (!variables.AWS_BEARER_TOKEN_BEDROCK && !variables.AWS_ACCESS_KEY_ID) home.write(".aws/credentials", credentials);
  const region = variables.AWS_REGION ?? variables.AWS_DEFAULT_REGION ?? /^region *= *(\S+)/m.exec(config)?.[1];
  const keys = variables.AWS_BEARER_TOKEN_BEDROCK ? [] : ["AWS_ACCESS_KEY_ID", "AWS_SECRET_*", "AWS_SESSION_TOKEN"];
  return {
    env: ["AWS_*REGION", "AWS_PROFILE", "AWS_*BEDROCK*", ...keys],
    network: ["bedrock-runtime", "bedrock", "sts"].map((name) => `${name}.${region ?? "us-east-1"}.amazonaws.com`),
  };
}

/** For Google's Vertex AI. The person's own `gcloud` login can do all that they can, so it needs `sandbox.read`. */
export function vertex(variables: Variables): Access {
  const regions = stringsNamed(
    variables,
    /^(?:CLOUD_ML_REGION|VERTEX_REGION_.*|GOOGLE_CLOUD_LOCATION|VERTEX_LOCATION)$/,
  );
  const regional = [...regions, "us-east5", "us-central1"].flatMap((region) => [
    `${region}-aiplatform.googleapis.com`,
    `aiplatform.${region}.rep.googleapis.com`,
  ]);
  return {
    env: ["GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUD_ML_REGION", "VERTEX_*"],
    read: stringsNamed(variables, /^GOOGLE_APPLICATION_CREDENTIALS$/),
    network: ["aiplatform.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com", ...regional],
  };
}

/** For a host that knows many providers, by the words that choose its model. A cloud's keys open more than a model. */
export function chosenProvider(home: PrivateHome, choice: string[]): Access {
  const names = (provider: RegExp): boolean => choice.some((word) => provider.test(word));
  return joined(
    USUAL_MODELS,
    names(/bedrock/) || process.env.AWS_BEARER_TOKEN_BEDROCK ? bedrock(home, process.env) : {},
    names(/vertex/) ? vertex(process.env) : {},
    names(/ollama/) ? { network: [OLLAMA] } : {},
    names(/huggingface/) ? { env: ["HF_TOKEN"], network: ["router.huggingface.co"] } : {},
    names(/copilot/) ? { env: ["COPILOT_GITHUB_TOKEN"] } : {},
  );
}
