mission: Tidy up the service, and give it a licence
criteria:
  - { id: tests, check: sh test/tidy.sh }
  - { id: licence, check: test -s LICENSE }
protect: [test/**]
