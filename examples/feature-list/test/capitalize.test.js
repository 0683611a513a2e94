import assert from "node:assert/strict";
import test from "node:test";
import { capitalize } from "../src/capitalize.js";

test("raises an accented letter", () => assert.equal(capitalize("émile"), "Émile"));
test("leaves empty text empty", () => assert.equal(capitalize(""), ""));
