# What the data guarantee is kept apart from what the fitted chain suggests.
. "$(dirname "$0")/checks.sh"

# The chain (.9 .1; .3 .7), driven by the Park-Miller generator: its mean is 1/4 and its gap 0.4.
awk 'BEGIN { print "day,sky"; r = 1; wet = 1
  for (i = 0; i < 50000; ++i) { print i "," (wet ? "wet" : "dry")
    r = (16807 * r) % 2147483647; wet = r / 2147483647 < (wet ? 0.7 : 0.1) } }' >days.csv
refuses "name its column with --column" days.csv
answers days.csv --column sky --f wet
says "50,000 observations in 1 path" "Guaranteed from the data" "no states but the 2 seen" \
  "holds only if it is the true one"
inside "Long-run mean" 0.25
inside "Spectral gap" 0.4
rising 0.22 $(ends "Long-run mean") 0.28
# A long path's interval narrows as the root of its length, so half the width takes about four times as much.
rising 3.3 "$(value 'Half as wide')" 4.5
answers days.csv --column 2 --states wet,dry --f 1,0 --lag 2 --length 10
omits "no states but"
inside "Spectral gap" 0.64
refuses '"dry" is not among the declared states' days.csv --column sky --states wet,damp

# One column needs no option. States are sorted as numbers, and f defaults to the first one seen.
printf '10\n9\n9\n10\n9\n10\n10\n10\n9\n' >codes.txt
answers codes.txt --length 10
says 'to "9" "10"' '"9" 1 2 ' '"10" 3 2 ' 'share of time in state "10" (default' "Mean 0.5263157895"

printf 'a\nb\na\nb\nc\n' >stuck.txt
refuses 'never left ("c")' stuck.txt
says "Long-run mean in [0, 1]"
answers stuck.txt --zero-rows uniform --length 10
says "Mean 0.3 "

printf 'a\nb\na\nNA\nb\nb\na\n' >gap.txt
refuses "--gaps split" gap.txt
answers gap.txt --gaps split --length 10
says "6 observations in 2 paths" '"a" 0 1 ' '"b" 2 1 '
