mission: Make it
criteria: [{ id: made, check: test -f made }]
