// What each release is made to do, so that it leaves a project as a user would have it on the day of the upgrade.
// Scripts misbehave only while the file ~/pid names a run of the old release, so that a later one can finish the night.
const SESSIONS = ["active", "paused", "achieved", "blocked", "spent", "closed", "cleared", "scored", "hooked"];
const SESSION_READS = ["session list", "session stats", ...SESSIONS.map((id) => `session status --session ${id}`)];
const ERRORS = "{ id: errors, measure: cat errors, target: <= 0 }";
const TESTS = "{ id: tests, check: sh test/run.sh }";
const exists = (id) => `{ id: ${id}, check: test -e ${id} }`;
const mission = (criteria, rest) => `mission: Clear the errors\ncriteria: [${criteria.join(", ")}]\n${rest}\n`;
const version2 = (criteria, rest) => `version: 2\n${mission(criteria, rest)}`;
const START = "git init -qb main; git add -A; git commit -qm Start";
const signal = (name) => `kill -${name} $(cat ~/pid)`;

/** An agent that does each of `before` in turn under the old release, and `after` from then on. */
const agent = (before, after) => `echo '{"note":"Worked on it","usd":0.25,"tokens":1200}' > "$MISSION_RESULT"
if [ -e ~/pid ]; then echo >> ~/tries; try=$(wc -l < ~/tries); fi
case $try in
${before.map((script, index) => `${index + 1}) ${script} ;;\n`).join("")}*) ${after} ;;
esac
`;

/** Approves the files in a new repository, and runs until the run ends or is ended. */
function night(folder, play, files) {
  folder.write(files);
  folder.sh(START);
  play("approve");
  play.run();
}

const guarded = (file, before) => ({
  "mission.yaml": file([ERRORS, TESTS], "protect: [test]\nrollback: true\nagent: sh agent.sh"),
  "test/run.sh": `if [ -e fatal ] && [ -e ~/pid ]; then ${signal("KILL")}; fi\ntest ! -e broken\n`,
  errors: "4\n",
  "agent.sh": agent(before, "rm -f broken; echo 0 > errors"),
});
const MET = ["echo 2 > errors", "touch broken", "echo true > test/run.sh"];
const INTERRUPTED = ["echo 2 > errors", "touch broken", `echo half > half; ${signal("TERM")}; sleep 60`];
const KILLED = ["echo 2 > errors", `echo half > half; ${signal("KILL")}`];

/** With no `version`, which both releases ran in the person's own folder. */
const UNVERSIONED = {
  met: (folder, play) => night(folder, play, guarded(mission, MET)),
  interrupted: (folder, play) => night(folder, play, guarded(mission, INTERRUPTED)),
  killed: (folder, play) => night(folder, play, guarded(mission, KILLED)),
  held(folder, play) {
    const rest = "agent: echo 0 > errors\npolicy: { attemptsPerGap: 1 }";
    night(folder, play, { "mission.yaml": mission([ERRORS, exists("never")], rest), errors: "2" });
  },
  "in-a-sprint"(folder, play) {
    folder.write({ "mission.yaml": mission([ERRORS], "agent: echo 0 > errors"), errors: "3" });
    play("approve", "assess", "evaluate", "goal derive", "sprint start", "sprint close --outcome failed --usd 1.5");
    play("assess", "evaluate", "sprint start --plan Again", "events emit x.deployed --data [1]");
  },
};

const FIRST = {
  ...UNVERSIONED,
  edited(folder, play) {
    folder.write({ "mission.yaml": mission([ERRORS], ""), errors: "3" });
    play("approve", "assess");
    folder.write({ "mission.yaml": mission([ERRORS], "budget: { sprints: 5 }") });
  },
  damaged(folder, play) {
    folder.write({ "mission.yaml": mission([ERRORS], ""), errors: "3" });
    play("approve", "assess");
    folder.sh("sed -i 's/\"value\":3/\"value\":0/' .mission/ledger.jsonl");
  },
  empty() {},
  sessions(folder, play) {
    folder.write({ "src/a.txt": "a\n", "journal.md": "**Category**: code\n**Outcome**: productive\n\nFixed the flaky login test.\n" });
    folder.sh(START);
    const on = (id, ...commands) => play(...commands.map((command) => `session ${command} --session ${id}`));
    const set = 'set --text "Accept semicolons"';
    on("active", `${set} --check "test -f made" --scope src --constraint "2 hours" --context Urgent`, "tick");
    on("active", 'activity --tool Edit --intent "Split on ;"', "retro --name mini", "verdict drifted --cause Logger --next Parser");
    on("paused", set, "tick", "pause", "resume", "tick", "pause");
    on("achieved", set, "tick", 'judge --done false --reason "Not yet"', "judge --done true --reason Works");
    on("blocked", set, 'judge --blocked --reason "No access"');
    on("spent", `${set} --max-turns 1`, "tick");
    on("closed", set, "tick", 'close --outcome partial --note "Quoted fields are left"');
    on("cleared", set, "clear");
    on("scored", "intent --task flaky-login-test --category code", "score --journal journal.md");
    on("hooked", set);
    for (const event of ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"]) {
      const input = { session_id: "hooked", cwd: folder.root, hook_event_name: event, tool_name: "Bash", prompt: "Go on" };
      folder.ask(["hook", "claude"], JSON.stringify({ ...input, last_assistant_message: "Half way" }));
    }
  },
};

const JUNIT = `if [ -e parser ]; then failure=; else failure='<failure/>'; fi
echo "<testsuite><testcase name='prints'/><testcase name='parses'>$failure</testcase></testsuite>" > junit.xml
test -e parser
`;
const JUDGE = `if [ -e semicolons ]; then passed=true; else passed=false; fi
echo '{"passed":'$passed',"reason":"Read the importer.","usd":0.05}' > "$MISSION_RESULT"
`;

const SECOND = {
  "unversioned-held": UNVERSIONED.held,
  "unversioned-killed": UNVERSIONED.killed,
  sessions: FIRST.sessions,
  met: (folder, play) => night(folder, play, guarded(version2, MET)),
  interrupted: (folder, play) => night(folder, play, guarded(version2, INTERRUPTED)),
  killed: (folder, play) => night(folder, play, guarded(version2, KILLED)),
  "killed-measuring": (folder, play) =>
    night(folder, play, guarded(version2, ["echo 2 > errors", "echo 0 > errors; touch fatal"])),
  parallel(folder, play) {
    // Two sprints start from one tip and write one file, so the second to land conflicts. Its next try is interrupted.
    const script = `if [ -e ~/pid ]; then
  if [ "$MISSION_GAP" = c ]; then sleep 60; fi
  if [ -e shared ]; then ${signal("TERM")}; sleep 60; fi
  until [ $(wc -l < ~/tries) -ge 3 ]; do sleep 0.1; done
fi
touch "$MISSION_GAP"; echo "$MISSION_GAP" > shared`;
    night(folder, play, {
      "mission.yaml": version2(["a", "b", "c"].map(exists), "agent: [sh agent.sh, sh ./agent.sh]\npolicy: { parallel: 3 }"),
      "agent.sh": agent([], script),
    });
  },
  judged(folder, play) {
    const criteria = ["{ id: semicolons, judge: It takes semicolons. }", "{ id: parser, check: sh test.sh, junit: junit.xml }"];
    night(folder, play, {
      "mission.yaml": version2(criteria, "agent: sh agent.sh\njudge: sh judge.sh\nsetup: touch installed"),
      ".gitignore": "installed\njunit.xml\n",
      "agent.sh": agent(["touch commas", "touch lexer", "touch semicolons", `${signal("TERM")}; sleep 60`], 'touch "$MISSION_GAP"'),
      "judge.sh": JUDGE,
      "test.sh": JUNIT,
    });
  },
  steered(folder, play) {
    const criteria = [...["dates", "docs", "licence"].map(exists), "{ id: readme, review: Is it clear? }"];
    const asks = `echo '{"question":"UTC, or local time?","usd":0.1}' > "$MISSION_RESULT"`;
    folder.write({ "mission.yaml": version2(criteria, "agent: sh agent.sh"), "agent.sh": agent([asks], 'touch "$MISSION_GAP"') });
    folder.sh(START);
    play("approve", "hint Old", "hint --clear", 'hint "Keep it short"', 'hint --gap licence "Use MIT"', "skip docs");
    play.run();
  },
  breaker(folder, play) {
    const rest = "agent: sh agent.sh\npolicy: { attemptsPerGap: 1, maxRetired: 2, gapsPerGoal: 1 }";
    night(folder, play, {
      "mission.yaml": version2(["a", "b", "c"].map(exists), rest),
      "agent.sh": agent(["true", "true"], 'touch "$MISSION_GAP"'),
    });
  },
  archive(folder, play) {
    night(folder, play, guarded(version2, ["echo 2 > errors"]));
    play("finish");
  },
};

export const STORIES = { "0.1": FIRST, "0.2": SECOND };

/** What is asked of the projects that have no mission to read in the usual way. */
export const OWN_READS = {
  sessions: SESSION_READS,
  damaged: ["tick --peek", "status", "log", "audit", "verify"],
  empty: ["tick --peek", "status", "log", "verify", "session list", "session status", "no-such-command"],
};
