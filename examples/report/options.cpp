// Reads the command line against the table of flags, and explains it.
#include "options.hpp"

#include <algorithm>
#include <filesystem>

#include "flags.hpp"
#include "text.hpp"

namespace report {
namespace {

const Flag* find_flag(const std::vector<Flag>& flags, const std::string& name) {
  const auto found = std::find_if(flags.begin(), flags.end(), [&](const Flag& flag) {
    return !name.empty() && flag.name == name;
  });
  return found == flags.end() ? nullptr : &*found;
}

/// "try --deviation, or " for the flag that starts most like `word`, if any has three letters of
/// it.
std::string likely_meant(const std::vector<Flag>& flags, std::string_view word) {
  word = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  std::string advice;
  std::ptrdiff_t most = 2;
  for (const Flag& flag : flags) {
    const std::ptrdiff_t shared =
        std::mismatch(word.begin(), word.end(), flag.name.begin(), flag.name.end()).first -
        word.begin();
    if (shared > most || (shared > 0 && flag.name == word)) {
      most = shared;
      advice = "try --" + flag.name + ", or ";
    }
  }
  return advice;
}

void check_outputs(const Options& options) {
  namespace fs = std::filesystem;
  for (const std::string& output : {options.csv, options.svg}) {
    for (const std::string& input : {options.file, options.f_file, options.labels_file}) {
      std::error_code missing;
      if (fs::equivalent(output, input, missing)) {
        fail(output, ": the curves would overwrite this input; name another file");
      }
    }
  }
  if (!options.csv.empty() &&
      fs::weakly_canonical(fs::absolute(options.csv)) ==
          fs::weakly_canonical(fs::absolute(options.svg.empty() ? "." : options.svg))) {
    fail("--csv needs a file of its own");
  }
}

void check_together(const std::vector<Flag>& flags, Options& options) {
  const auto exclude = [&](const std::string& one, const std::string& other) {
    if (options.given.contains(one) && options.given.contains(other)) {
      fail("--", one, " and --", other, " do not go together; leave one out");
    }
  };
  exclude("deviation", "level");
  exclude("f", "f-file");
  for (const Flag& flag : flags) {
    if (!options.given.contains(flag.name)) {
      continue;
    }
    if (flag.name.starts_with("f-") && options.f_file.empty()) {
      fail("--", flag.name, " needs --f-file");
    }
    options.matrix = options.matrix || flag.scope == Scope::matrix;
    if (flag.scope == Scope::trajectory) {
      options.trajectory = true;
      for (const Flag& other : flags) {
        exclude(flag.name, other.scope == Scope::matrix ? other.name : "");
      }
    }
  }
  if (options.trajectory && options.file.empty()) {
    fail("the options for a trajectory need its file");
  }
  check_outputs(options);
}

/// The value of a C++ option as it is typed: Format::nested_list is nested-list, true is yes.
std::string typed_value(std::string value) {
  if (const std::size_t scope = value.find("::"); scope != std::string::npos && value[0] != '"') {
    value.erase(0, scope + 2);
    std::replace(value.begin(), value.end(), '_', '-');
  }
  return value == "true" ? "yes" : value == "false" ? "no" : value;
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  const std::vector<Flag> flags = flags_of(options);
  for (std::size_t i = 0; i < arguments.size() && !options.help; ++i) {
    const std::string word = arguments[i] == "-h" ? "--help" : arguments[i];
    if (!word.starts_with('-')) {
      if (!options.file.empty() || word.empty()) {
        fail(excerpt(word),
             " is neither an option nor the one input file; a list is written with commas, as in "
             "--f 0,1; see --help");
      }
      options.file = word;
      continue;
    }
    const std::size_t equals = std::min(word.find('='), word.size());
    const Flag* flag =
        word.starts_with("--") ? find_flag(flags, word.substr(2, equals - 2)) : nullptr;
    if (flag == nullptr) {
      fail("there is no option ", excerpt(word), "; ", likely_meant(flags, word), "see --help");
    }
    if (!options.given.insert(flag->name).second) {
      fail("--", flag->name, " is given twice");
    }
    std::string value = word.substr(std::min(equals + 1, word.size()));
    if (!flag->value.empty() && equals == word.size() && i + 1 < arguments.size() &&
        !arguments[i + 1].starts_with("--")) {
      value = arguments[++i];
    }
    if (value.empty() != flag->value.empty()) {
      fail("--", flag->name, value.empty() ? " needs a value: " : " takes no value", flag->value);
    }
    try {
      flag->set(value);
    } catch (const ergodic::InvalidInput& error) {
      fail("--", flag->name, " is ", excerpt(value), ", but ", error.what());
    }
  }
  if (!options.help) {
    check_together(flags, options);
  }
  return options;
}

std::string help_text() {
  std::string text =
      "Usage: ergodic-report [FILE] [OPTION...]\n\n" +
      hanging("", 0,
              "How far can the time average of a Markov chain stray, and how long must the chain "
              "run? FILE holds a transition matrix, counts, a generator or a trajectory. With no "
              "FILE, daily rainfall counts from Alofi are used. States with no names are numbered "
              "from 0.");
  Options unused;
  for (const Flag& flag : flags_of(unused)) {
    if (flag.name.empty()) {
      text += '\n' + flag.help + '\n';
    } else if (!flag.help.empty()) {
      text += hanging("  --" + flag.name + ' ' + flag.value, 24, flag.help);
    }
  }
  return text;
}

std::string with_flags(std::string_view message, const std::string& prefix) {
  Options unused;
  const std::vector<Flag> flags = flags_of(unused);
  std::string text;
  bool in_braces = false;
  for (std::size_t i = 0; i < message.size();) {
    // A field of the library's options is ".name", after a space or an opening brace.
    const bool may_start = i == 0 || message[i - 1] == ' ';
    const std::size_t dot = message[i] == '{' ? i + 1 : i;
    const std::size_t end =
        std::min(message.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", dot + 1), message.size());
    const Flag* flag = nullptr;
    if (may_start && message.substr(dot).starts_with('.')) {
      std::string name = prefix + std::string(message.substr(dot + 1, end - dot - 1));
      std::replace(name.begin(), name.end(), '_', '-');
      flag = find_flag(flags, name);
    }
    if (flag == nullptr) {
      text += message[i++];
      continue;
    }
    in_braces = in_braces || dot > i;
    text += "--" + flag->name;
    i = end;
    if (message.substr(i).starts_with(" = ")) {
      const std::size_t stop =
          std::min(in_braces ? std::min(message.find(", .", i), message.find('}', i))
                             : message.find(' ', i + 3),
                   message.size());
      const std::string value = typed_value(std::string(message.substr(i + 3, stop - i - 3)));
      text += flag->value.empty() ? "" : ' ' + value;
      i = in_braces ? stop + 1 : stop;
      in_braces = in_braces && message.substr(stop).starts_with(',');
    }
  }
  return text;
}

}  // namespace report
