# Prints a price with its tax.
echo $(($1 * 120 / 100))
