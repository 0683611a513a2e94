// One test file for all the stories, since loading the rules takes longer than telling them.
import.meta.glob("./stories/*.ts", { eager: true });
