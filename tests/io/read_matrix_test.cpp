#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include <ergodic/io/read_matrix.hpp>

#include "support/catch.hpp"

namespace ergodic::test::read_matrix_test {

using Rows = std::vector<std::vector<double>>;
using Labels = std::vector<std::string>;

MatrixFile read(const std::string& text, const ReadOptions& options = {},
                const std::string& name = "m.txt") {
  std::istringstream input(text);
  return read_matrix(input, name, options);
}

Rows entries(const MatrixFile& file) {
  Rows rows(file.matrix.rows(), std::vector<double>(file.matrix.cols()));
  for (Eigen::Index i = 0; i < file.matrix.rows(); ++i) {
    for (Eigen::Index j = 0; j < file.matrix.cols(); ++j) {
      rows[i][j] = file.matrix.coeff(i, j);
    }
  }
  return rows;
}

std::string refused(const std::string& text, const ReadOptions& options = {},
                    const std::string& name = "m.txt") {
  return refusal<InvalidInput>([&] { return read(text, options, name); });
}

const Rows weather = {{0.9, 0.1}, {0.25, 0.75}};
const std::string banner = "%%MatrixMarket matrix coordinate real general\n";

TEST_CASE("every spelling of a bare matrix gives the same bits", "[io]") {
  const std::string text = GENERATE(
      as<std::string>{}, "0.9,0.1\n0.25,0.75\n",
      "\xEF\xBB\xBF"
      "0.9,0.1\r\n0.25,0.75",
      "0.9,0.1\r0.25,0.75\r", "0,9;0,1\n0,25;0,75\n", "0,9\t0,1\n0,25\t0,75\n",
      "0,9 0,1\n0,25 0,75\n", "sep=;\n0.9;0.1\n0.25;0.75\n", "\"0,9\",\"0,1\"\n\"0,25\",\"0,75\"\n",
      "90%,10%\n25 %,75%\n", "90,0\xC2\xA0%;10,0%\n25%;75%\n", "9/10,1/10\n1/4,3/4\n",
      "  9e-1   .1\n\t+2.5E-01  0.75  \n", "0.9,\t0.1\n0.25,\t0.75\n",
      "Weather model for the year 2020\n\n0.9,0.1,,\n,,,\n   \n0.25,0.75,,\n\nSource: made up\n",
      ",0.9,,0.1\n,0.25,,0.75\n", "# saved by numpy\n0.9 0.1\n0.25 0.75\n",
      "```\n0.9,0.1\n0.25,0.75\n```\n", "0.9,0.1\n0.25,0.75\nTotal,1\n",
      "[[0.9, 0.1],\n [0.25, 0.75]]", "P = np.array([[0.9, 0.1],  # sun\n [1/4, 3/4],\n])\n",
      "[[0.9  0.1 ]\n [0.25 0.75]]", "double P[2][2] = {{0.9, 0.1}, {0.25, 0.75}};",
      "P = ((0.9, 0.1), (0.25, 0.75))",
      "{\"name\": \"[[1]]\", \"P\": [\n[\n0.9,\n0.1\n],\n[0.25, 0.75]]}",
      "P = [0.9 0.1;\n 0.25, 0.75];", "0 0 0.9\n0 1 0.1\n1 0 0.25\n1 1 0.75\n",
      "0.0e0 0.0e0 0.9\n0.0e0 1.0e0 0.1\n1.0e0 0.0e0 0.25\n1.0e0 1.0e0 0.5\n1.0e0 1.0e0 0.25\n",
      "2 2 4\n1 1 0.9\n1 2 0.1\n2 1 0.25\n2 2 0.75\n",
      "2 4\n0 0 0.9\n0 1 0.1\n1 0 0.25\n1 1 0.75\n",
      "p;To;From\n0,9;0;0\n0,1;1;0\n0,25;0;1\n0,75;1;1\n",
      "dtmc\n0 0 0.9\n0 1 0.1\n1 0 0.25\n1 1 0.75\n",
      "# Transitions (DTMC)\n2 4\n0 0 0.9 a\n0 1 1/10 b\n1 0 0.25\n1 1 0.75\n",
      "# Transitions (DTMC)\n2 4\n0 0.9:0 0.1:1\n1 0.25:0:go 0.75:1\n",
      "%%MatrixMarket matrix array real general\n% by column\n2 2\n0.9\n0.25\n0.1\n0.75\n",
      banner + "\n2 2 4\n1 1 0.9\n2 2 0.75\n1 2 0.1\n2 1 0.25\n");
  CAPTURE(text);
  const MatrixFile file = read(text);
  CHECK(entries(file) == weather);
  CHECK(file.labels.empty());
}

TEST_CASE("every layout of labels names the same states", "[io]") {
  const std::string text = GENERATE(
      as<std::string>{}, ",sun,rain\nsun,0.9,0.1\nrain,0.25,0.75\n",
      "\"\",\"sun\",\"rain\"\n\"sun\",\"0.9\",\"0.1\"\n\"rain\",\"0.25\",\"0.75\"\n",
      "\"sun\" \"rain\"\n\"sun\" 0.9 0.1\n\"rain\" 0.25 0.75\n", "sun,rain\n0.9,0.1\n0.25,0.75\n",
      "sun\t0.9\t0.1\nrain\t0.25\t0.75\n", "from,to sun,to rain\nsun,0.9,0.1\nrain,0.25,0.75\n",
      "from,RAIN,Sun\nsun,0.1,0.9\nrain,0.75,0.25\n", ",sun,rain\n1,0.9,0.1\n2,0.25,0.75\n",
      "Weather;;\nYear;2020;\n;;\nstate;sun;rain\n;p;p\nsun;0,9;0,1\nrain;0,25;0,75\n",
      "to     sun   rain\nfrom\nsun   0.90   0.10\nrain  0.25   0.75\n",
      "| | sun | rain |\n|---|---|---|\n| sun | 0.9 | 0.1 |\n| rain | 0.25 | 0.75 |\n",
      ",sun,rain,Total\nsun,0.9,0.1,1\nrain,0.25,0.75,1\n",
      ",sun,rain\nsun,0.9,0.1\nrain,0.25,0.75\nTotal,1.15,0.85\n",
      ",sun,rain,All\nsun,0.9,0.1,1\nrain,0.25,0.75,1\nAll,1.15,0.85,2\n",
      "%,rain,sun\nsun,10%,90%\nrain,75%,25%\n",
      "+-----+-----+\n|  | sun | rain |\n+=====+=====+\n| sun | 0.9 | 0.1 |\n| rain | 0.25 | 0.75 "
      "|\n",
      "rain,sun,state\n0.1,0.9,sun\n0.75,0.25,rain\n",
      ",sun,rain,note\nsun,0.9,0.1,ok\nrain,0.25,0.75,ok\n",
      "from,to,rate,by\nsun,sun,0.9,x\nsun,rain,0.1,x\nrain,sun,0.25,x\nrain,rain,0.75,\n",
      "from,to,p\nsun,sun,0.9\nsun,rain,0.1\nrain,sun,0.25\nrain,rain,0.75\n",
      "sun sun 0.9\nsun rain 0.1\nrain sun 0.25\nrain rain 0.75\n");
  CAPTURE(text);
  const MatrixFile file = read(text);
  CHECK(entries(file) == weather);
  CHECK(file.labels == Labels{"sun", "rain"});
}

TEST_CASE("labels that look like numbers are not taken for entries", "[io]") {
  for (const char* text :
       {"1,2\n0.9,0.1\n0.25,0.75\n", ",1,2\n1,0.9,0.1\n2,0.25,0.75\n",
        "state,1,2\n1,0.9,0.1\n2,0.25,0.75\n", "  1 2\n1 0.9 0.1\n2 0.25 0.75\n"}) {
    CAPTURE(text);
    CHECK(entries(read(text)) == weather);
    CHECK(read(text).labels == Labels{"1", "2"});
  }
  CHECK(entries(read("0.0,1e0\n0.9,0.1\n0.25,0.75\n")) == weather);
  const Rows counts = {{362, 126, 60}, {136, 90, 68}, {50, 79, 124}};
  const MatrixFile bands = read("mm,0,1-5,6+\n0,362,126,60\n1-5,136,90,68\n6+,50,79,124\n");
  CHECK(entries(bands) == counts);
  CHECK(bands.labels == Labels{"0", "1-5", "6+"});
  CHECK(entries(read("362 126 60\n136 90 68\n50 79 124\n")) == counts);
  CHECK(entries(read("0,1,0\n0,0,1\n1,0,0\n")) == Rows{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}});
}

TEST_CASE("symmetric, pattern, adjacency and PAML files are filled in", "[io]") {
  CHECK(entries(read("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n")) ==
        Rows{{1, 1}, {1, 0}});
  CHECK(entries(read("%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n")) ==
        Rows{{1, 2}, {2, 3}});
  CHECK(entries(read("0 1\n1 2\n2 2\n", {.undirected = true})) ==
        Rows{{0, 1, 0}, {1, 0, 1}, {0, 1, 1}});
  CHECK(entries(read("2 2 1\n0 1 5\n", {}, "g.smat")) == Rows{{0, 5}, {0, 0}});
  const MatrixFile graph = read("* a graph\n1one:2\\\n 3\n2two words:1\n3end:\n");
  CHECK(entries(graph) == Rows{{0, 1, 1}, {1, 0, 0}, {0, 0, 0}});
  CHECK(graph.labels == Labels{"one", "two words", "end"});
  // With frequencies (1/2, 1/4, 1/4) these exchangeabilities have a mean rate of 1 already.
  const MatrixFile paml = read("1\n1 4\n0.5 0.25 0.25\n\nNotes, 1998\n");
  CHECK(entries(paml) == Rows{{-0.5, 0.25, 0.25}, {0.5, -1.5, 1}, {0.5, 1, -1.5}});
  CHECK(paml.time == Time::continuous);
  CHECK(read("ctmc\n0 1 2\n1 0 3\n").time == Time::continuous);
  CHECK(entries(read("\xE2\x88\x92"
                     "2,2\n3,-3.0\n")) == Rows{{-2, 2}, {3, -3}});
}

TEST_CASE("an ambiguous file names its line and an option, and the option settles it", "[io]") {
  struct Case {
    std::string text;
    std::string place;
    std::string option;
    ReadOptions settled;
    Rows expected;
  };
  const std::string cycle = "0,1,2\n1,2,3\n2,0,4\n";
  const std::string margins = "1,2,3\n4,5,9\n5,7,12\n";
  const std::vector<Case> ambiguous = {
      {"0.9,0.1\n0.25,0.75\n\n0.5,0.5\n0.5,0.5\n",
       ":1:",
       ".last_line = 2",
       {.last_line = 2},
       weather},
      {"a,1,0\nb,0,1\na,0.9,0.1\nb,0.25,0.75\n", ":3:", ".first_line", {.first_line = 3}, weather},
      {"0.9,0.1\n0.25,0.75\nTwo years\n0.5,0.5\n0.5,0.5\n",
       ":3:",
       ".last_line = 2",
       {.last_line = 2},
       weather},
      {"[[0.9,0.1],[0.25,0.75]]\n[[1,0],[0,1]]\n",
       ":2:",
       ".last_line = 1",
       {.last_line = 1},
       weather},
      {"0.9,0.1\n", ":1:", ".add_missing_rows", {.add_missing_rows = true}, {{0.9, 0.1}, {0, 0}}},
      {",x,a\na,0.1,0.9\n",
       ":2:",
       ".add_missing_rows",
       {.add_missing_rows = true},
       {{0.9, 0.1}, {0, 0}}},
      {"1 1 0.9\n1 2 0.1\n2 1 0.25\n2 2 0.75\n", ":1:", ".index_base", {.index_base = 1}, weather},
      {cycle, ":1:", "Format::table", {.format = Format::table}, {{0, 1, 2}, {1, 2, 3}, {2, 0, 4}}},
      {cycle, ":1:", "Format::edges", {.format = Format::edges}, {{0, 2, 0}, {0, 0, 3}, {4, 0, 0}}},
      {"1.200;300\n5;2.000\n",
       ":1:",
       ".decimal_mark",
       {.decimal_mark = ','},
       {{1200, 300}, {5, 2000}}},
      {"1,200;300\n5;2,000\n", ":1:", ".decimal_mark", {.decimal_mark = ','}, {{1.2, 300}, {5, 2}}},
      {"1,200.5;3\n0.5;2,000\n",
       ":2:",
       ".decimal_mark",
       {.decimal_mark = '.'},
       {{1200.5, 3}, {0.5, 2000}}},
      {",a,b\na,,1\nb,1,\n", ":", ".empty_is_zero", {.empty_is_zero = true}, {{0, 1}, {1, 0}}},
      {"today,tomorrow\na,a\na,b\nb,a\n", ":1:", ".header", {.header = true}, {{1, 1}, {1, 0}}},
      {"a;1,234,567;1\nb;2;3\n",
       ":1:",
       ".decimal_mark",
       {.decimal_mark = '.'},
       {{1234567, 1}, {2, 3}}},
      {margins, ":3:", ".totals", {.totals = true}, {{1, 2}, {4, 5}}},
      {margins, ":3:", ".totals", {.totals = false}, {{1, 2, 3}, {4, 5, 9}, {5, 7, 12}}},
      {"10,20\n0.9,0.1\n0.25,0.75\n", ":1:", ".header", {.header = true}, weather},
      {"10,0.9,0.1\n20,0.25,0.75\n", ":1:", ".row_labels", {.row_labels = true}, weather},
      {",b,c\na,0.9,0.1\nb,0.25,0.75\n", ":2:", ".header", {.header = false}, weather},
  };
  for (const Case& one : ambiguous) {
    CAPTURE(one.text);
    CHECK_THAT(refused(one.text), Mentions("m.txt" + one.place) && Mentions(one.option));
    CHECK(entries(read(one.text, one.settled)) == one.expected);
  }
}

TEST_CASE("a faulty file is refused with its line and the cause", "[io]") {
  const std::vector<std::pair<std::string, std::string>> faulty = {
      {"", "no matrix"},
      {",a,b\n", "no matrix"},
      {std::string("\xFF\xFE"
                   "1\0,\0",
                   6),
       "UTF-16"},
      {"0.9,0.1\n0.25,nan\n", ":2: in cell 2, \"nan\""},
      {"0.9,0.1\n0.25,1e999\n", ":2: in cell 2"},
      {"0.9,0.1\n0.25,1e-999\n", ":2: in cell 2"},
      {"0.9,0.1\n0.25,1/0\n", ":2: in cell 2"},
      {"n/a,0.1\n0.25,0.75\n", ":1: in cell 1"},
      {",0.1\n0.25,0.75\n", ":1: in cell 1, nothing"},
      {",126,60\n136,90,68\n50,79,124\n", ":1: in cell 1, nothing"},
      {"NaN,126,60\n136,90,68\n50,79,124\n", ":1: in cell 1, \"NaN\""},
      {"[[null, 0.1], [0.25, 0.75]]", "\"null\""},
      {"0.9,0.1\n#N/A,0.75\n", ":2: in cell 1"},
      {".5,.5,0\n.5,.5\n0,0,1\n", ":2: this row has 2 cells"},
      {".5,.5\n.5,.5,0\n0,0,1\n", ":1: this row has 2 cells"},
      {"\"a,0.9,0.1\nb,0.25,0.75\n", ":1: a quote opens"},
      {"[[0.9, 0.1],\n [0.25]]", ":2: this row has 1"},
      {"[[0.9, 0.1],\n [0.25, 0.75]", "does not close"},
      {"np.array([[0.9, 0.25], [0.1, 0.75]]).T", "transpose"},
      {"7,20,3\n4,15,6\n1,12,9\n30,2,5\n8,8,8\n9,1,1\n", "Format::edges"},
      {"mdp\n0 0 1 1\n", "not a Markov chain"},
      {"# Transitions (DTMC)\n2 3\n0 1 1\n1 0 1\n", ":2: this line promises 3 entries but 2"},
      {banner + "2 2 1\n0 1 1\n", ":3: the index 0 is outside 1 to 2"},
      {banner + "2 2 1\n1 1.5 1\n", ":3: \"1.5\""},
      {banner + "2 2 2\n1 1 1e308\n1 1 1e308\n", "more than a double"},
      {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 0\n", "complex"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", ":4: a symmetric"},
      {"a: b\nb: c\n", ":2: the target \"c\""},
      {banner + "1000000000000 1000000000000 1\n1 1 1\n",
       ":2: \"1000000000000\" is more than the limit"},
      {banner + "2 2 99999999999999999999999\n", "max_entries"},
      {"dtmc\n0 1000000000000 1\n", "max_states"},
      {"%%MatrixMarket matrix array real general\n10000000 10000000\n1\n", "but 1 follow"},
  };
  for (const auto& one : faulty) {
    CAPTURE(one.first);
    CHECK_THAT(refused(one.first), Mentions("m.txt:") && Mentions(one.second));
  }
  CHECK_THAT(refused("1,0,0\n0,1,0\n0,0,1\n", {.max_states = 2}), Mentions("max_states"));
  CHECK_THAT(refusal<InvalidInput>([] { return read_matrix("no/such/file.csv"); }),
             Mentions("no/such/file.csv: cannot open"));
  CHECK_THAT(refusal<InvalidInput>([] { return read_matrix("."); }), Mentions("folder"));
}

TEST_CASE("the printed digits bound the rounding of an entry", "[io]") {
  CHECK_THAT(read("0.891,0.109\n0.0004,1.0\n").digits.rounding(0.891), WithinRel(5e-4));
  CHECK_THAT(read("0.8911,0.109\n0.0004,1.0\n").digits.rounding(0.891), WithinRel(5e-5));
  CHECK_THAT(read("87.05%,12.95%\n1%,99%\n").digits.rounding(0.01), WithinRel(5e-5));
  CHECK(read("1/3,2/3\n1/2,1/2\n").digits.rounding(0.5) == 0);
}

TEST_CASE("digits are counted in every spelling of a number", "[io]") {
  const auto digits = [](const char* text) {
    const detail::PrintedNumber number = detail::parse_number(text).value();
    return std::vector{number.decimals, number.significant_digits};
  };
  CHECK(digits("120") == std::vector{0, 3});
  CHECK(digits("-12.50") == std::vector{2, 4});
  CHECK(digits("0.0030") == std::vector{4, 2});
  CHECK(digits("5.") == std::vector{0, 1});
  CHECK(digits("1.25E-3") == std::vector{5, 3});
  CHECK(digits("0.0e+5") == std::vector{-4, 0});
  CHECK(digits("87.05%") == std::vector{4, 4});
}

TEST_CASE("the global locale does not change what is read", "[io]") {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
  const Rows found = entries(read("0.9,0.1\n0.25,0.75\n"));
  std::locale::global(before);
  CHECK(found == weather);
}

TEST_CASE("a line end that straddles two reads counts once", "[io]") {
  for (std::size_t length = 65'530; length < 65'540; ++length) {
    CHECK_THAT(refused(std::string(length, '#') + "\r\n0.5,0.5\r\n0.5,x\r\n"),
               Mentions("m.txt:3:"));
  }
}

TEST_CASE("the published chains read as they were found", "[io]") {
  if (!chain_file("")) {
    SUCCEED("the folder of published chains is not given");
    return;
  }
  const std::vector<std::pair<std::string, ReadOptions>> found = {
      {"hamilton.found.txt", {}},
      {"benhabib.found.txt", {}},
      {"jlt.found.csv", {}},
      {"courtois.found.csv", {}},
      {"karate.found.csv", {}},
      {"wag.found.dat", {}},
      {"mtmam.found.dat", {}},
      {"cluster2.found.tra", {}},
      {"badge.found.tra", {}},
      {"crowds5_5.found.tra", {}},
      {"sp_1981_2016.found.csv", {.first_line = 3, .last_line = 9, .add_missing_rows = true}},
      {"sp_modifier.found.csv", {.last_line = 17, .add_missing_rows = true}},
      {"sp_modifier.found.csv", {.first_line = 20, .add_missing_rows = true}}};
  for (const auto& one : found) {
    CAPTURE(one.first);
    const MatrixFile file = read_matrix(*chain_file(one.first), one.second);
    const MatrixFile clean =
        read_matrix(*chain_file(one.first.substr(0, one.first.find('.')) + ".mtx"));
    REQUIRE(file.matrix.rows() == clean.matrix.rows());
    const Eigen::VectorXd sums = file.matrix * Eigen::VectorXd::Ones(file.matrix.cols());
    double error = 0;
    for (Eigen::Index j = 0; j < clean.matrix.cols(); ++j) {
      for (Eigen::SparseMatrix<double>::InnerIterator it(clean.matrix, j); it; ++it) {
        const double scale = file.time == Time::continuous ? 1 : sums[it.row()];
        if (it.row() != j) {
          error =
              std::max(error, std::abs(file.matrix.coeff(it.row(), j) / scale / it.value() - 1));
        }
      }
    }
    CHECK(error < 1e-14);
  }
  CHECK(read_matrix(*chain_file("minnesota.found.smat")).matrix.nonZeros() == 6606);
  const MatrixFile roget = read_matrix(*chain_file("roget.found.txt"));
  CHECK(roget.matrix.nonZeros() == 5075);
  CHECK(roget.labels.back() == "temple");
}

TEST_CASE("edges between named states may have decimal commas", "[io]") {
  CHECK(entries(read("from;to;p\na;a;0,9\na;b;0,1\nb;a;0,25\nb;b;0,75\n")) == weather);
  CHECK(entries(read("a\ta\t0,9\na\tb\t0,1\nb\ta\t0,25\nb\tb\t0,75\n")) == weather);
}

TEST_CASE("the decimal mark of a list of edges is told from all of its lines", "[io]") {
  std::string text = "from;to;rate\n";
  for (int line = 0; line < 100; ++line) {
    text += "a;b;1\n";
  }
  CHECK(entries(read(text + "b;a;0,5\n")) == Rows{{0, 100}, {0.5, 0}});
  CHECK_THAT(refused(text + "b;a;1.500\n"), Mentions("m.txt:102:") && Mentions("thousands"));
}

TEST_CASE("no-break spaces may split thousands", "[io]") {
  CHECK(entries(read("3\u00A0620;1\u202F260,5\n7;1\u00A0000\u00A0000\n")) ==
        Rows{{3620, 1260.5}, {7, 1e6}});
  CHECK_THAT(refused("3;1\n7;1\u00A050\n"), Mentions("m.txt:2: in cell 2"));
}

TEST_CASE("a wide table reads alike with labels, empty cells and any line end", "[io]") {
  constexpr int states = 150;
  Rows expected(states, std::vector<double>(states));
  const std::string end = GENERATE(as<std::string>{}, "\n", "\r\n", "\r");
  const bool empty_is_zero = GENERATE(false, true);
  std::string text = "A title" + end;
  for (int column = states - 1; column >= 0; --column) {
    text += ",s" + std::to_string(column);
  }
  for (int row = 0; row < states; ++row) {
    text += end + 's' + std::to_string(row);
    for (int column = states - 1; column >= 0; --column) {
      const bool filled = (row + column) % 50 == 0;
      expected[row][column] = filled ? row + 0.25 : 0;
      text += filled ? ',' + std::to_string(row) + ".25" : empty_is_zero ? "," : ",0.00";
    }
  }
  CHECK((entries(read(text, {.empty_is_zero = empty_is_zero})) == expected));
}

TEST_CASE("edges whose column of weights is empty do not get the weight 1", "[io]") {
  CHECK_THAT(refused("from,to,rate\na,b,\nb,c,\nc,a,\n"), Mentions("m.txt:2"));
  CHECK_THAT(refused("from,to,rate\na,b,\nb,c,\nc,a,\n"), Mentions("its weight"));
}

}  // namespace ergodic::test::read_matrix_test
