// One test file for all the stories, so that the rules are loaded once.
import.meta.glob("./stories/*.ts", { eager: true });
