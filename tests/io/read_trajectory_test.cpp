#include <sstream>
#include <string>
#include <vector>

#include <ergodic/io/read_trajectory.hpp>

#include "support/catch.hpp"

namespace ergodic::test::read_trajectory_test {

/// The states as digits, with a bar before each path.
std::string read(const std::string& text, const TrajectoryOptions& options = {}) {
  std::istringstream input(text);
  std::string states;
  read_trajectory(
      input, "t.csv",
      [&](Eigen::Index state, bool starts_path) {
        states += (starts_path ? "|" : "") + std::to_string(state);
      },
      options);
  return states;
}

std::string refused(const std::string& text, const TrajectoryOptions& options = {}) {
  return refusal<InvalidInput>([&] { return read(text, options); });
}

TEST_CASE("a trajectory reads alike as codes, labels or a column of a table", "[io]") {
  for (const char* text : {"5\n7\n7\n5\n", "state\r\n5\r\n7\r\n7\r\n5\r\n\r\n",
                           "no rain\nlight rain\nlight rain\nno rain",
                           "\"\",\"x\"\n\"1\",\"a\"\n\"2\",\"b\"\n\"3\",\"b\"\n\"4\",\"a\"\n"}) {
    CAPTURE(text);
    CHECK(read(text) == "|0110");
  }
  for (const char* text : {"day,sky\n1,a\n2,b\n3,b\n4,a\n",
                           "Weather\n\nday;Sky;note\n1;a;\n2;b;\"x;\ny\"\n3;b;\n4;a;\n",
                           "sky,day,\na,1,r1\nb,2,r2\nb,3,r3\na,4,r4\n",
                           "day sky\nr1 1 a\nr2 2 b\nr3 3 b\nr4 4 a\n"}) {
    CAPTURE(text);
    CHECK(read(text, {.column = "sky"}) == "|0110");
  }
  CHECK(read("day,sky\n1,a\n2,b\n", {.column = "2"}) == "|01");
  CHECK(read("sky\na\nb\n", {.states = {"c", "b", "a"}}) == "|21");
  CHECK(read("a,b,b\nb,a\n", {.paths_in_rows = true}) == "|011|10");
}

TEST_CASE("repeated lines keep their states among many codes of any length", "[io]") {
  std::string text;
  std::string expected = "|";
  for (std::int64_t step = 0; step < 18'000; ++step) {
    const std::int64_t state = step % 6'000;
    text += std::to_string(state * state * 7) + (step % 3 == 0 ? "\r\n" : "\n");
    expected += std::to_string(state);
  }
  CHECK((read(text) == expected));
}

TEST_CASE("what a trajectory leaves open is asked, not guessed", "[io]") {
  CHECK_THAT(refused("day,sky\n1,a\n2,b\n"), Mentions("t.csv:1:") && Mentions(".column"));
  CHECK_THAT(refused("sky\na\nb\na\n"), Mentions("t.csv:1:") && Mentions(".header"));
  CHECK(read("sky\na\nb\na\n", {.header = true}) == "|010");
  CHECK(read("sky\na\nb\na\n", {.header = false}) == "|0121");
  for (const char* text : {"1\n2\n\n2\n1\n", "1\n2\nNA\n2\n1\n"}) {
    CHECK_THAT(refused(text), Mentions("t.csv:3:") && Mentions(".gaps"));
    CHECK(read(text, {.gaps = Gaps::skip}) == "|0110");
    CHECK(read(text, {.gaps = Gaps::split}) == "|01|10");
  }
  CHECK_THAT(refused("day,sky\n1,\n2,\n3,\n", {.column = "sky"}),
             Mentions("t.csv:2: an empty cell"));
  CHECK(read("day,sky,note\n1,a,\n2,b,\n3,b,\n", {.column = "sky"}) == "|011");
  CHECK(read("EU\nNA\n", {.states = {"EU", "NA"}}) == "|01");
  CHECK_THAT(refused("a\nb\na\nB\n"), Mentions("t.csv:4:") && Mentions("one state"));
  CHECK_THAT(refused("1\n2\n1.0\n"), Mentions("one state"));
  CHECK_THAT(refused("a\nb\nc\n", {.states = {"a", "b"}}), Mentions("t.csv:3: \"c\""));
  CHECK_THAT(refused("1\n2\n3\n", {.max_states = 2}), Mentions("max_states"));
  CHECK_THAT(refused("a b a b\n"), Mentions(".paths_in_rows"));
}

TEST_CASE("no state is lost as a comment or a rule unnoticed, and no heading becomes one", "[io]") {
  CHECK(read("+-+\n+++\n++-\n+-+\n") == "|0120");
  CHECK(read("\"---\"\n\"#1\"\n\"---\"\n") == "|010");
  CHECK(read("#,sky\n1,a\n2,b\n", {.column = "sky"}) == "|01");
  CHECK_THAT(refused("+++\n---\n+++\n"), Mentions("t.csv:2:") && Mentions("a rule"));
  CHECK_THAT(refused("day,sky\n1,a\n2,b\nday,sky\n1,a\n", {.column = "sky"}),
             Mentions("t.csv:4: the heading \"sky\""));
  const auto notes = [](const char* text) {
    std::istringstream input(text);
    return read_trajectory(input, "t.csv", [](Eigen::Index, bool) {}).notes;
  };
  CHECK(notes("# a run\na\nb\na\n").empty());
  CHECK_THAT(notes("a\nb\n#1\na\n").at(0), Mentions("line 3"));
}

TEST_CASE("the published trajectories give their published counts", "[io]") {
  if (!chain_file("")) {
    SUCCEED("the folder of published chains is not given");
    return;
  }
  std::vector<int> counts(9);
  Eigen::Index last = 0;
  const auto count = [&](Eigen::Index state, bool starts_path) {
    counts[3 * last + state] += starts_path ? 0 : 1;
    last = state;
  };
  read_trajectory(*chain_file("alofi_rain.found.csv"), count,
                  {.column = "rain", .states = {"0", "1-5", "6+"}});
  CHECK(counts == std::vector<int>{362, 126, 60, 136, 90, 68, 50, 79, 124});
  const TrajectoryFile well =
      read_trajectory(*chain_file("double_well.traj.txt"), [](Eigen::Index, bool) {});
  CHECK(well.length == 99'990);
  CHECK(well.labels.size() == 66);
}

}  // namespace ergodic::test::read_trajectory_test
