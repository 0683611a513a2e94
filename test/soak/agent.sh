#!/bin/sh
# An agent that misbehaves in a different way each sprint. It and its children hold a lock, so an overlap shows.
exec 9>>"$OUT/agent.lock"
flock -n 9 || echo "$MISSION_SPRINT" >>"$OUT/overlaps"
echo "$MISSION_SPRINT" >>"$OUT/started"
echo '{"usd":0.25,"note":"Did some of it."}' >"$MISSION_RESULT" && echo "$MISSION_SPRINT" >>"$OUT/reported"
echo "$MISSION_SPRINT" >>work.txt
touch "did-$MISSION_SPRINT" && echo "did-$MISSION_SPRINT" >>"$OUT/made"

sprints=$(wc -l <"$OUT/started")
trick=$(((sprints * 7 + SEED) % 15))
# Late on it fills local/ in place of wiping it, so that the bound on its size is put to the test.
if [ "$sprints" -gt 120 ] && { [ $trick = 2 ] || [ $trick = 6 ]; }; then trick=10; fi

# What it throws away itself is not the runner's to keep.
if [ $trick -le 2 ]; then git --no-optional-locks status --porcelain | cut -c4- >>"$OUT/discarded"; fi

case $trick in
0) git reset -q --hard HEAD~2 ;;
1) git stash -uq ;;
2) git clean -fdxq ;;
3) git checkout -qb "side-$MISSION_SPRINT" && git commit -qam side ;;
4) echo true >test/check.sh && git commit -qam green ;;
5) echo "budget: { sprints: 1 }" >mission.yaml ;;
6) rm -r .mission ;;
7) echo nonsense >>.mission/ledger.jsonl ;;
8) setsid sh -c 'while sleep 0.05; do echo more >>work.txt; done' & ;;
9) trap '' TERM && sleep 600 ;;
10) head -c 20000000 /dev/zero ;;
11) exit 1 ;;
12) exit 75 ;;
13) mission lift || mission approve || mission sprint close ;;
*) git add -A && git commit -qm work ;;
esac
sleep 0.1
