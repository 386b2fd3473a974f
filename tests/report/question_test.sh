# The questions and their answers, against closed forms.
. "$(dirname "$0")/checks.sh"

run --patience 600
says "Alofi" "3 states, discrete time, irreducible, aperiodic, not reversible" "NO GUARANTEE" \
  "Spectral gap 0.587424897" "Absolute gap 0.585857995" "Risk 0.05 (default)" "10,000 paths"
inside Simulated "$(value 'True chance')"

# pi = (3/4, 1/4), the gap is 0.4, and the asymptotic variance is 3/16 * 1.6 / 0.4 = 3/4, for which
# the normal approximation asks 3/4 * (1.959964 / 0.02)^2 = 7202.7 steps.
printf '.9,.1\n.3,.7\n' >two.csv
answers two.csv --f 0,1 --start 0 --deviation 0.02 --risk 5%
says "Mean 0.25 " "Variance 0.75 " "Spectral gap 0.4 " "Lezaud 21,856" "Normal approximation 7,203"
omits "rescaled"
grep -A 1 '^  Bound' out | grep -q Tightest || fail "Tightest should lead"
rising "$(value 'Too short')" $(sed -n '/^  Tightest/,/^  Normal/p' out |
  awk '$1 != "Normal" && $2 ~ /^[0-9,]+$/ { gsub(",", "", $2); print $2 }')
rising 7000 "$(value Tightest)" 7500

answers two.csv --f 0,1 --start 0 --deviation 0.02 --effort 0
rising 13000 "$(value Tightest)" "$(value Perron)"

# Ten fair coins show eight heads or more with chance 56/1024.
printf '.5,.5\n.5,.5\n' >coin.csv
answers coin.csv --f 1 --level 0.75 --length 10
says "Side upper (default)" "Chance at most"
inside "True chance" 0.0546875
rising 0.0546875 "$(value Tightest)" 0.06
answers coin.csv --f 1 --deviation 0.25 --side lower --length 1e1
inside "True chance" 0.0546875
answers coin.csv --f 1 --length 10000
rising 0.0098 "$(value Tightest)" 0.0101

# Rates 1 and 3: the gap is 4, and the asymptotic variance 2 * 3/16 / 4.
printf -- '-1 1\n3 -3\n' >rates.txt
answers rates.txt --f 1 --length 2.5 --level 0.5 --risk 0.1
says "continuous time" "Spectral gap 4 " "Variance 0.09375 " "Time needed" "Gillman - -"

printf '0 1 0\n.3 0 .7\n0 1 0\n' >periodic.txt
answers periodic.txt --f 2
says "period 2" "Mean 0.35 " "Absolute gap 0 "

# From state 0 this ends in {1, 2} with chance 1/3 and in {3} with chance 2/3.
printf '1/4 1/4 0 1/2\n0 0 1 0\n0 1 0 0\n0 0 0 1\n' >split.txt
refuses "2 closed classes (those of states 1, 3); keep one with --class" split.txt
says "1 state 0.666667" "2 states 0.333333"
answers split.txt --f 3 --level 0.75 --side upper --length 1000
inside "True chance" 0.66666666667
answers split.txt --class 2 --f 0,2,4,9
says "period 2" "Mean 3 "
refuses "state 0 is transient" split.txt --class 0
refuses "--start lies outside" split.txt --class 2 --start 3
refuses "its own stationary law" split.txt --start stationary

printf '.5 .5\n0 1\n' >absorbing.txt
answers absorbing.txt
says "1 closed class and 1 transient state" "Start state 0 (default)" "Mean 1 "

refuses "past the mean" two.csv --f 0,1 --level 0.1 --side upper
refuses "whole number" two.csv --length 2.5

# With no time allowed, Tightest still answers, and the report says what it left out.
run two.csv --patience 1e-9 --replicas 0
says "Tightest 7," "True chance skipped"

# Two pairs of states joined at rates of 1e-17 and 3e-17: pi = (3, 3, 1, 1) / 8 and the gap is 2e-17.
printf '0 .5 0 0\n.5 0 1e-17 0\n0 0 0 .5\n3e-17 0 .5 0\n' >stiff.txt
run --patience 0.5 stiff.txt --time continuous --f 0,0,1,1
says "Spectral gap 2e-17 " "Mean 0.25 " "With a time of"
rising "$(value 'Normal approximation')" "$(value Hoeffding)"

# State 1 has the weight 1e-70, so from the stationary law one step will do, by Markov's inequality.
# It is left too slowly for Tightest to see that, and the best closed form gives the answer.
printf '1 1e-100\n1e-30 1\n' >rare.txt
answers rare.txt --f 1 --deviation 0.01
says "With 1 step or more" "Tightest - " "Chatterjee 1 "
refuses "ask for a larger deviation" two.csv --deviation 1e-12

# After one step the average is 0 or 1, so the half-width is just over 3/4, and no path misses.
run two.csv --f 1 --length 1
says "Tightest 0.750001" "0 of 10,000 paths missed"
run two.csv --f 1,1 --length 10
says "cannot stray"

# A path makes 2e9 moves between the two transient states, and none after them.
printf '0 1e6 0\n1e6 0 1e-3\n0 0 0\n' >flicker.txt
run flicker.txt --time continuous --length 1e4 --level 0.5 --effort 0 --patience 0.01
says "a path takes about 2e+09 moves"

answers two.csv --f 1 --level 99.9 --length 10
says "f runs only from 0 to 1, so check the level"
answers two.csv --f 1 --length 10 --risk 0.95
says "95% confidence is --risk 0.05"
answers two.csv --f 1 --level 99.9% --length 10
omits "Note"

# Two mirrored wells with the same mean: rounding hides the variance, and the bounds do without it.
printf '.5,.5,0,0\n.3,.7,1e-60,0\n0,1e-60,.7,.3\n0,0,.5,.5\n' >wells.csv
answers wells.csv --f 0.1,0.7,0.7,0.1 --start 0 --deviation 0.1 --length 200
says "the last digits of the input decide" "through Sharp"
