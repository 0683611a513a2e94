// One test file for all the stories, so that the rules are loaded once.
import "./stories/first-rows.ts";
import "./stories/goal-rows.ts";
import "./stories/mission-rows.ts";
import "./stories/observed.ts";
