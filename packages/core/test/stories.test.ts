// One test file for all the stories, since loading the rules takes longer than telling them.
import "./stories/approve.ts";
import "./stories/assess.ts";
import "./stories/budget.ts";
import "./stories/commands.ts";
import "./stories/fold.ts";
import "./stories/goal.ts";
import "./stories/hold.ts";
import "./stories/merge.ts";
import "./stories/mission.ts";
import "./stories/progress.ts";
import "./stories/retire.ts";
import "./stories/review.ts";
import "./stories/sprint.ts";
