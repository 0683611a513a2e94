// One test file for all the proofs, so that the rules are loaded once.
import.meta.glob("./proofs/*.ts", { eager: true });
