test "$(sh price.sh 100)" = 120
