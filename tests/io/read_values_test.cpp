#include <sstream>
#include <string>
#include <vector>

#include <ergodic/io/read_labels.hpp>
#include <ergodic/io/read_values.hpp>

#include "support/catch.hpp"

namespace ergodic::test::read_values_test {

using Values = std::vector<double>;

Values listed(const Eigen::VectorXd& values) {
  return {values.data(), values.data() + values.size()};
}

ValuesFile read(const std::string& text, const ValuesOptions& options = {}) {
  std::istringstream input(text);
  return read_values(input, "f.txt", options);
}

LabelsFile labels(const std::string& text) {
  std::istringstream input(text);
  return read_labels(input, "m.lab", 3);
}

TEST_CASE("values read alike down a column, along a row and beside names", "[io]") {
  for (const char* text :
       {"0\n1.5\n-2\n", "cost\r\n0\r\n\r\n1.5\r\n-2", "0, 1.5, -2", "[0, 1.5, -2]", "[ 0 1.5 -2 ]",
        "0;1,5;-2\n", "%%MatrixMarket matrix array real general\n3 1\n0\n1.5\n-2\n"}) {
    CAPTURE(text);
    CHECK(listed(read(text).values) == Values{0, 1.5, -2});
    CHECK(read(text).labels.empty());
  }
  for (const char* text : {"a,0\nb,1.5\nc,-2\n", "Costs\nstate;cost\na;0\nb;1,5\nc;-2\n",
                           "a,b,c\n0,1.5,-2\n", "a,0\nb,1.5\nc,-2\nTotal,-0.5\n",
                           "cost,state\n0,a\n1.5,b\n-2,c\n", ",0\na,0\nb,1.5\nc,-2\n"}) {
    CAPTURE(text);
    CHECK(listed(read(text).values) == Values{0, 1.5, -2});
    CHECK(read(text).labels == std::vector<std::string>{"a", "b", "c"});
  }
}

TEST_CASE("ambiguous values ask for an option", "[io]") {
  const auto refused = [](const char* text, const ValuesOptions& options = {}) {
    return refusal<InvalidInput>([&] { return read(text, options); });
  };
  CHECK_THAT(refused("0,5\n1,25\n2,5\n"), Mentions("f.txt:1:") && Mentions(".decimal_mark"));
  CHECK(listed(read("0,5\n1,25\n2,5\n", {.decimal_mark = ','}).values) == Values{0.5, 1.25, 2.5});
  CHECK(listed(read("0,5\n1,25\n2,5\n", {.separator = ','}).values) == Values{5, 25, 5});
  CHECK(listed(read("a;1.200,75\nb;2,5\n").values) == Values{1200.75, 2.5});
  CHECK(listed(read("few,1\nmany,2\nall,10\n").values) == Values{1, 2, 10});
  const char* const table = "state,cost,time\na,1,2\nb,3,4\n";
  CHECK_THAT(refused(table), Mentions(".column"));
  CHECK(listed(read(table, {.column = "Cost"}).values) == Values{1, 3});
  CHECK(listed(read(table, {.column = "3"}).values) == Values{2, 4});
  CHECK_THAT(refused(table, {.column = "price"}), Mentions("\"cost\""));
  CHECK_THAT(refused("1\nNA\n3\n"), Mentions("f.txt:2:"));
  CHECK_THAT(refused(""), Mentions("no values"));
}

TEST_CASE("a faulty value is blamed, and never taken for a heading", "[io]") {
  const auto refused = [](const char* text) {
    return refusal<InvalidInput>([&] { return read(text); });
  };
  CHECK_THAT(refused("NA\n1\n2\n"), Mentions("f.txt:1: \"NA\""));
  CHECK_THAT(refused("a,NaN\nb,1\nc,2\n"), Mentions("f.txt:1: \"NaN\""));
  CHECK_THAT(refused("1O\n1\n2\n"), Mentions("f.txt:1: \"1O\"") && Mentions(".header"));
  CHECK_THAT(refused("state,cost\na,1\nb,n/a\nc,2\n"), Mentions("f.txt:3: \"n/a\""));
  CHECK(listed(read("2020 cost\n1\n2\n", {.separator = ',', .header = true}).values) ==
        Values{1, 2});
  CHECK(listed(read("V1\n1\n2\n").values) == Values{1, 2});
}

TEST_CASE("what is left out of a file of values is noted", "[io]") {
  const std::vector<std::string> notes = read("state,cost\na,1\nb,2\nTotal,3\n").notes;
  REQUIRE(notes.size() == 2);
  CHECK_THAT(notes[0], Mentions("\"cost\", is taken as a heading"));
  CHECK_THAT(notes[1], Mentions("total"));
  CHECK(read("a,1\nb,2\nc,3\n").notes.empty());
}

TEST_CASE("the labels of PRISM and of Storm give indicator functions", "[io]") {
  for (const char* text : {"# Labels\n0=\"init\" 1=\"up\"\n0: 0 1\n2: 1\n",
                           "#DECLARATION\r\ninit up\r\n#END\r\n0 init up\r\n2 up"}) {
    CHECK(listed(labels(text).indicator("up")) == Values{1, 0, 1});
    CHECK(listed(labels(text).indicator("init")) == Values{1, 0, 0});
    CHECK_THAT(refusal<InvalidInput>([&] { return labels(text).indicator("down"); }),
               Mentions("\"init\", \"up\""));
  }
  CHECK_THAT(refusal<InvalidInput>([] { return labels("0=\"a\"\n3: 0\n"); }),
             Mentions("m.lab:2: \"3\" is not a state"));
  CHECK_THAT(refusal<InvalidInput>([] { return labels("0=\"a\"\n1: 1\n"); }),
             Mentions("not declared"));
  CHECK_THAT(refusal<InvalidInput>([] { return labels("0: 1\n"); }), Mentions("starts like"));
}

TEST_CASE("the published series and labels read as they were found", "[io]") {
  if (!chain_file("")) {
    SUCCEED("the folder of published chains is not given");
    return;
  }
  CHECK(read_values(*chain_file("nile.found.csv")).values ==
        read_values(*chain_file("nile.series.mtx")).values);
  CHECK(read_values(*chain_file("gbp_usd.found.txt"), {.column = "GBP/USD", .last_line = 753})
            .values == read_values(*chain_file("gbp_usd.series.mtx")).values);
  CHECK(read_labels(*chain_file("cluster2.found.lab"), 276).indicator("minimum").sum() == 132);
}

}  // namespace ergodic::test::read_values_test
