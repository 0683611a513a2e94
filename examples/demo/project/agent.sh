# Stands in for a model. Its first go at the lint findings is careless, and its brief then says what that broke.
note() { printf '{"note":"%s"}' "$1" >"$MISSION_RESULT"; }

if [ "$MISSION_GAP" = formatted ]; then
  note "Format index.js"
elif ! grep -q "broke still-works" "$MISSION_BRIEF"; then
  sed -E 's/var ([A-Za-z]+) =/const \1 =/' index.js >changed.js && mv changed.js index.js
  note "Replace var with const"
else
  git restore --source=HEAD index.js
  biome lint --write --unsafe index.js
  note "Replace var with let or const, as each variable needs"
fi
biome format --write index.js
