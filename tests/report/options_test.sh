# The command line, and the ways to give a function and a start.
. "$(dirname "$0")/checks.sh"

answers --help
says "--deviation X" "--trajectory" "--svg FILE" "Default: 0.05"
refuses 'there is no option "--devation"; try --deviation,' --devation 1
refuses "try --f," -f 0,1
refuses "a comma may mark decimals" --risk 0,05
refuses "--risk needs a value" --risk
refuses "--risk needs a value" --risk --side upper
refuses "--rescale takes no value" --rescale=no
refuses "95% confidence is 0.05" --risk 95
refuses "above 0" --deviation nan
refuses "above 0" --length -3
refuses '"upper", "lower", "both"' --side left
refuses "from 1e-6 to 1" --tolerance 0
refuses "given twice" --seed 1 --seed 2
refuses "do not go together" --deviation 1 --level 1
refuses "do not go together" a.csv --column 2 --transpose
refuses "needs --f-file" --f-column 2
refuses "the one input file" a.csv b.csv
refuses "missing.csv: cannot open" missing.csv
refuses "this is a folder" .

printf ',dry,wet\ndry,.9,.1\nwet,.3,.7\n' >named.csv
printf 'state;value\nwet;2,5\ndry;-1,5\n' >by_name.csv
printf -- '-1.5\n2.5\n' >in_order.txt
for function in --f=-1.5,2.5 --f=wet=2.5,dry=-3/2 --f-file=by_name.csv --f-file=in_order.txt; do
  answers named.csv "$function" --start dry=1,wet=3 --length 10
  says "Mean -0.5 " 'the law 0.25 at "dry", 0.75 at "wet"'
done
answers named.csv --f-file by_name.csv --length 10
says 'by_name.csv: line 1, with "value", is taken as a heading'
refuses 'no state "damp"; the states are "dry", "wet"' named.csv --f damp
refuses "3 values for 2 states" named.csv --f 1,2,3
refuses "second value" named.csv --f wet=1,wet=2
refuses '"x" is not a number' named.csv --f 1,x
refuses "must not be negative" named.csv --start 2,-1
printf 'a,b,c\n1,2,3\n4,5,6\n7,8,9\n' >wide.csv
refuses "--f-column" named.csv --f-file wide.csv
printf 'wet,1\ndamp,2\n' >strange.csv
refuses 'no value is named for state "dry"' named.csv --f-file strange.csv

printf 'ctmc\n0 1 1\n1 0 3\n' >model.tra
printf '0="init" 1="up"\n0: 1\n1: 0\n' >model.lab
answers model.tra --f up --length 10
says "continuous time" "Mean 0.75 " "state 1 (default: the label init)"
refuses 'the labels "init", "up"' model.tra --f down

# A terminal, which `script` provides, gets a bar that is erased; `answers` shows that a file does not.
if script -qec true /dev/null >/dev/null 2>&1 </dev/null; then
  script -qec "'$program' named.csv >out" /dev/null >terminal </dev/null
  grep -q '\[[#.]*\] [0-9]*%' terminal || fail "a terminal should get a progress bar"
  [ "$(tail -c 4 terminal)" = "$(printf '\r\033[K')" ] || fail "the bar should be erased"
fi
