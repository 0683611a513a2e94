# Stands in for a coding agent. It writes a page from its notes, and there are none on pricing.
if [ -f "notes/$MISSION_GAP.txt" ]; then
  cp "notes/$MISSION_GAP.txt" "$MISSION_GAP.md"
else
  echo "Looked for notes on $MISSION_GAP, and found none." >> log.md
fi
