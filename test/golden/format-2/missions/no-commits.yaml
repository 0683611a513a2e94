version: 2
mission: Pass
criteria: [{ id: tests, check: npm test }]
commit: false
policy: { maxRetired: 3 }
