// The flags: their names, their help and how their values are read.
#include "flags.hpp"

#include <cmath>
#include <utility>

#include "text.hpp"

namespace report {
namespace {

using Setter = std::function<void(const std::string&)>;

Setter text_into(std::string& target) {
  return [&target](const std::string& value) { target = value; };
}

Setter switch_on(bool& target) {
  return [&target](const std::string&) { target = true; };
}

std::optional<double> typed_number(const std::string& value) {
  if (value.find(',') != std::string::npos) {
    fail("a comma may mark decimals or thousands; write numbers like 0.05 or 10000");
  }
  return number_in(value);
}

template <class Target>
Setter real_into(Target& target, const char* requirement, bool (*meets)(double)) {
  return [=, &target](const std::string& value) {
    const std::optional<double> real = typed_number(value);
    if (!real || !meets(*real)) {
      fail("it must be ", requirement);
    }
    target = *real;
  };
}

template <class Target>
Setter positive_into(Target& target) {
  return real_into(target, "a number above 0", [](double x) { return x > 0; });
}

template <class Target>
Setter whole_into(Target& target, int least) {
  return [least, &target](const std::string& value) {
    const std::optional<double> real = typed_number(value);
    if (!real || *real < least || *real > 1e15 || *real != std::floor(*real)) {
      fail("it must be a whole number from ", least, " to 1e15");
    }
    target = static_cast<std::int64_t>(*real);
  };
}

template <class Value, class Target>
Setter choice_into(Target& target, const std::vector<std::pair<std::string, Value>>& choices) {
  return [choices, &target](const std::string& value) {
    std::vector<std::string> words;
    for (const auto& choice : choices) {
      if (choice.first == value) {
        target = choice.second;
        return;
      }
      words.push_back(excerpt(choice.first));
    }
    fail("it must be one of ", joined(words, ", "));
  };
}

Setter yes_or_no_into(std::optional<bool>& target) {
  return choice_into<bool>(target, {{"yes", true}, {"no", false}});
}

Setter decimal_mark_into(std::optional<char>& target) {
  return choice_into<char>(target, {{".", '.'}, {",", ','}});
}

Setter separator_into(std::optional<char>& target) {
  return choice_into<char>(target, {{",", ','},
                                    {";", ';'},
                                    {"|", '|'},
                                    {"tab", '\t'},
                                    {"\t", '\t'},
                                    {"space", ' '},
                                    {" ", ' '}});
}

std::vector<Flag> question_flags(Options& o) {
  using ergodic::Side;
  return {
      {"", "", "The question"},
      {"f", "SPEC",
       "The function to average: a value for each state (0,1,1); states with their values, the "
       "rest being 0 (dry=0,wet=2.5); or a state or .lab label, for the share of time in it. "
       "Default: the share of time in the likeliest state, or in a trajectory's first.",
       text_into(o.f)},
      {"f-file", "FILE",
       "The function from a file: a column, a row, or lines of name and value. It is read with "
       "--f-column, --f-header, --f-separator, --f-decimal-mark, --f-first-line and --f-last-line.",
       text_into(o.f_file)},
      {"f-column", "NAME", "", text_into(o.f_reading.column)},
      {"f-header", "yes|no", "", yes_or_no_into(o.f_reading.header)},
      {"f-separator", "CHAR", "", separator_into(o.f_reading.separator)},
      {"f-decimal-mark", "CHAR", "", decimal_mark_into(o.f_reading.decimal_mark)},
      {"f-first-line", "N", "", whole_into(o.f_reading.first_line, 1)},
      {"f-last-line", "N", "", whole_into(o.f_reading.last_line, 1)},
      {"labels", "FILE",
       "A .lab file of PRISM or Storm, whose labels --f and --start may name. Default: the one "
       "beside a .tra file.",
       text_into(o.labels_file), Scope::matrix},
      {"start", "SPEC",
       "A state, a label, weights written as for --f, or 'stationary'. Default: the label init; "
       "else the stationary law; in a reducible chain, the first transient state.",
       text_into(o.start)},
      {"deviation", "X",
       "The distance from the mean that counts as a miss. Default: about a twentieth of the "
       "standard deviation of f.",
       positive_into(o.question.deviation)},
      {"level", "X", "A threshold in place of a deviation, such as an availability of 0.99.",
       real_into(o.question.level, "a number", [](double) { return true; })},
      {"side", "SIDE",
       "upper, lower or both. Default: both, which for a level is its side of the mean.",
       choice_into<Side>(o.question.side,
                         {{"upper", Side::upper}, {"lower", Side::lower}, {"both", Side::both}})},
      {"risk", "P", "The chance of a miss that you accept. Default: 0.05.",
       real_into(o.question.risk, "between 0 and 1; 95% confidence is 0.05",
                 [](double x) { return x > 0 && x < 1; })},
      {"length", "N",
       "Steps, or a duration. Asks for the chance of a miss at this length, or with no deviation "
       "or level, for the half-width. Default: the length needed is found.",
       positive_into(o.question.length)},
      {"class", "STATE", "Keeps only the closed class that holds this state.",
       text_into(o.closed_class)}};
}

std::vector<Flag> meaning_flags(Options& o) {
  using ergodic::Gaps;
  using ergodic::Time;
  using ergodic::ZeroRows;
  return {
      {"", "", "What the numbers mean"},
      {"time", "KIND", "discrete, or continuous for rates. Default: by the header or the row sums.",
       choice_into<Time>(o.time, {{"discrete", Time::discrete}, {"continuous", Time::continuous}}),
       Scope::matrix},
      {"rescale", "",
       "Divides each row by its sum, or rebuilds a generator's diagonal. Default: only for whole "
       "counts, percentages, and sums within the rounding of the printed digits.",
       switch_on(o.rescale), Scope::matrix},
      {"transpose", "", "The moves from a state are in its column.", switch_on(o.transpose),
       Scope::matrix},
      {"zero-rows", "RULE", "absorbing or uniform: what becomes of a state that is never left.",
       choice_into<ZeroRows>(o.zero_rows,
                             {{"absorbing", ZeroRows::absorbing}, {"uniform", ZeroRows::uniform}})},
      {"", "", "Trajectories (a file of one column is taken as one; any of these says so too)"},
      {"trajectory", "", "FILE lists the states that a chain went through.",
       switch_on(o.trajectory), Scope::trajectory},
      {"column", "NAME", "The column that holds them: a heading, or a number from 1.",
       text_into(o.path_reading.column), Scope::trajectory},
      {"states", "A,B,...", "Every possible state. Default: those seen, sorted.",
       [&o](const std::string& value) { o.path_reading.states = split_list(value); },
       Scope::trajectory},
      {"gaps", "RULE", "split or skip: whether an empty row or NA starts a new path.",
       choice_into<Gaps>(o.path_reading.gaps, {{"split", Gaps::split}, {"skip", Gaps::skip}}),
       Scope::trajectory},
      {"paths-in-rows", "", "Each line is a whole path.", switch_on(o.path_reading.paths_in_rows),
       Scope::trajectory},
      {"lag", "N", "Takes every Nth state. Default: 1.", whole_into(o.lag, 1), Scope::trajectory},
      {"reversible", "", "Fits the likeliest reversible chain.", switch_on(o.reversible),
       Scope::trajectory}};
}

std::vector<Flag> layout_flags(ergodic::ReadOptions& r) {
  using ergodic::Format;
  return {
      {"", "", "The layout of FILE (a refusal names the one it needs)"},
      {"format", "NAME", "matrix-market, table, nested-list, tra, smat, edges, adjacency or paml.",
       choice_into<Format>(r.format, {{"matrix-market", Format::matrix_market},
                                      {"table", Format::table},
                                      {"nested-list", Format::nested_list},
                                      {"tra", Format::tra},
                                      {"smat", Format::smat},
                                      {"edges", Format::edges},
                                      {"adjacency", Format::adjacency},
                                      {"paml", Format::paml}}),
       Scope::matrix},
      {"first-line", "N", "Skips the lines before this one.", whole_into(r.first_line, 1)},
      {"last-line", "N", "Skips the lines after this one.", whole_into(r.last_line, 1)},
      {"separator", "CHAR", "',', ';', '|', tab or space.", separator_into(r.separator)},
      {"decimal-mark", "CHAR", "'.' or ','.", decimal_mark_into(r.decimal_mark), Scope::matrix},
      {"header", "yes|no", "Whether the first row names the columns.", yes_or_no_into(r.header)},
      {"row-labels", "yes|no", "Whether the first column names the rows.",
       yes_or_no_into(r.row_labels), Scope::matrix},
      {"totals", "yes|no", "Whether the last row and column are sums.", yes_or_no_into(r.totals),
       Scope::matrix},
      {"index-base", "0|1", "The first state's number in a list of edges.",
       choice_into<int>(r.index_base, {{"0", 0}, {"1", 1}}), Scope::matrix},
      {"add-missing-rows", "", "Gives a row of zeros to each column that has no row.",
       switch_on(r.add_missing_rows), Scope::matrix},
      {"empty-is-zero", "", "Reads an empty cell as 0.", switch_on(r.empty_is_zero), Scope::matrix},
      {"undirected", "", "Each edge goes both ways.", switch_on(r.undirected), Scope::matrix},
      {"max-states", "N", "Default: 2e7, and 1e6 in a trajectory.", whole_into(r.max_states, 1)},
      {"max-entries", "N", "Default: 5e8.", whole_into(r.max_entries, 1), Scope::matrix}};
}

std::vector<Flag> output_flags(Options& o) {
  return {
      {"", "", "Output and effort"},
      {"csv", "FILE", "Writes each bound's tail against the length as a table.", text_into(o.csv)},
      {"svg", "FILE", "Draws the same curves.", text_into(o.svg)},
      {"replicas", "N",
       "Paths in the simulated check; 0 for none. Default: 10000, or fewer if they are long.",
       whole_into(o.replicas, 0)},
      {"seed", "N", "Of the simulated check. Default: 1.", whole_into(o.seed, 0)},
      {"effort", "X",
       "Scales the work that Tightest and Sharp may do; 0 is quick, and gives Chernoff's bound. "
       "Default: 1.",
       real_into(o.sharp.effort, "from 0 to 1e12", [](double x) { return x >= 0 && x <= 1e12; })},
      {"tolerance", "X", "The share by which they aim to exceed the true chance. Default: 0.01.",
       real_into(o.sharp.tolerance, "from 1e-6 to 1",
                 [](double x) { return x >= 1e-6 && x <= 1; })},
      {"patience", "SECONDS",
       "Processor time after which a bound other than Tightest is given up. Default: 3.",
       positive_into(o.patience)},
      {"help", "", "Prints this text.", switch_on(o.help)}};
}

}  // namespace

std::vector<Flag> flags_of(Options& options) {
  std::vector<Flag> flags;
  for (const std::vector<Flag>& group : {question_flags(options), meaning_flags(options),
                                         layout_flags(options.reading), output_flags(options)}) {
    flags.insert(flags.end(), group.begin(), group.end());
  }
  return flags;
}

}  // namespace report
