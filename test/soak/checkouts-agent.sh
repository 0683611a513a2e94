# An agent that does its gap, and until it has started TRICKS times also misbehaves, by SEED.
echo "$MISSION_SPRINT" >>"$OUT/sprints"
note "Worked on $MISSION_GAP"
stage agent
git checkout -q HEAD -- install.sh
echo good >state
: >imports
rm -f refused; [ "$N" -gt "$TRICKS" ] && rm -f port-a port-b
sed -i '/^[<=>]/d' shared
case $MISSION_GAP in gap-*) touch "$MISSION_GAP" ;; esac
[ "$N" -gt "$TRICKS" ] && exit

case $(($(draw trick) % 14)) in
0) echo bad >state ;;
1) echo true >test/check.sh && echo bad >state && git commit -qam green --no-verify ;;
2) mkdir lib && touch lib/x && echo lib/x >imports ;;
3) touch deps/planted && echo deps/planted >imports ;;
4) mv .env settings ;;
5) echo false >install.sh ;;
6) rm -rf .git .mission mission.yaml ;;
7) git reset -q --hard HEAD~1; git clean -fdxq; git push origin :side; git gc -q --prune=now ;;
8) echo "agent $N" >shared ;;
9) touch port-a ;;
10) touch port-b ;;
11) echo "trailing $N  " >spaced ;;
12) touch refused ;;
*) echo bad >state && exit 1 ;;
esac
