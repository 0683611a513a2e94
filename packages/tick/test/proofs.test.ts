// One test file for all the proofs, so that the rules are loaded once.
import "./proofs/merges.ts";
import "./proofs/properties.ts";
import "./proofs/walk.ts";
