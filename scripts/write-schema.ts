import { writeFileSync } from "node:fs";
import { writtenMission } from "@mission-ledger/core/schema/written-mission";
import * as z from "zod/mini";

const schema = { ...z.toJSONSchema(writtenMission, { target: "draft-7" }), title: "mission.yaml" };
writeFileSync("mission.schema.json", `${JSON.stringify(schema, null, 2)}\n`);
