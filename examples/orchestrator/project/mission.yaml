mission: Charge the new rate of tax, and give the project a licence
criteria:
  - { id: new-rate, check: 'test "$(sh price.sh 200)" = 242' }
  - { id: tests, check: sh test/price.sh }
  - { id: licence, check: test -s LICENSE }
protect: [test/**]
# The checks are this example's own scripts, so it runs without bubblewrap too. Leave this line out for a real agent.
sandbox: false
