export { type Connect, type StoreCheck, storeSuite } from "./store-suite.ts";
