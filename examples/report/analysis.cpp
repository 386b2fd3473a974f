// From the model to the time average: settles the defaults, and asks the questions.
#include <cmath>
#include <optional>

#include "bound_list.hpp"
#include "chain_section.hpp"
#include "normal.hpp"

namespace report {
namespace {

/// The largest of 1, 2 and 5 times a power of ten that is at most `value`.
double round_number(double value) {
  const int power = static_cast<int>(std::floor(std::log10(value) + 1e-9));
  const double lead = value / std::pow(10.0, power) + 1e-9;
  return number_in(message(lead >= 5 ? 5 : lead >= 2 ? 2 : 1, 'e', power)).value_or(value);
}

template <Time time>
class Analysis {
 public:
  using Chain = ergodic::BasicChain<double, time>;
  using Average = ergodic::TimeAverage<double, time>;

  Analysis(const Model& model, Choices choices, const Options& options, Page& page)
      : options_(options),
        page_(page),
        states_(model.states),
        choices_(std::move(choices)),
        chain_(model.matrix,
               {.progress = [&page](const ergodic::Progress& p) { return page.show(p); }}) {}

  void print(const std::string& heading) {
    if (choices_.class_of) {
      keep_class(*choices_.class_of);
    }
    page_.heading(heading);
    print_chain(chain_, states_, options_, page_);
    laws_ = stationary_laws(chain_);
    settle_function();
    settle_start();

    page_.heading("The question");
    page_.field("Function", choices_.f.text);
    page_.field("Start", choices_.start.text);
    if (laws_.size() > 1) {
      print_classes(chain_, states_, choices_.f.values, choices_.start.values, page_);
      require_level();
    }
    const Average average = choices_.stationary_start
                                ? Average(chain_, choices_.f.values)
                                : Average(chain_, choices_.f.values, choices_.start.values);
    if (laws_.size() == 1) {
      page_.field("Mean", number(mean(average), 10));
      settle_variance(average);
    }
    const Question question = settle_question(average);
    const Subject subject = subject_of(average);
    write_curves(subject, print_answers(subject, question, options_, page_), options_, page_);
  }

 private:
  void keep_class(Index state) {
    for (const ergodic::CommunicatingClass& one : communicating_classes(chain_)) {
      if (!std::binary_search(one.states.begin(), one.states.end(), state)) {
        continue;
      }
      if (!one.closed) {
        fail("--class: state ", states_.name(state), " is transient; name one in a closed class");
      }
      Eigen::VectorXd& start = choices_.start.values;
      if (start.size() > 0 &&
          (start(one.states).array() > 0).count() < (start.array() > 0).count()) {
        fail("--start lies outside the class that --class keeps; start inside it");
      }
      for (Eigen::VectorXd* values : {&choices_.f.values, &start}) {
        *values = values->size() > 0 ? Eigen::VectorXd((*values)(one.states)) : *values;
      }
      page_.field("Note",
                  message("only the closed class of state ", states_.name(state), " is kept"));
      States kept{std::ssize(one.states)};
      for (const Index member : one.states) {
        kept.labels.push_back(states_.label(member));
      }
      states_ = kept;
    }
    chain_ = closed_class(chain_, state);
  }

  void settle_function() {
    if (choices_.f.values.size() == 0) {
      Index likeliest = 0;
      laws_.front().probabilities.maxCoeff(&likeliest);
      choices_.f =
          share_of_time(states_, laws_.front().states[static_cast<std::size_t>(likeliest)]);
      choices_.f.text += " (default; see --f)";
    }
  }

  void settle_start() {
    if (choices_.start.values.size() > 0) {
      return;
    }
    if (choices_.stationary_start && laws_.size() > 1) {
      fail<ergodic::NotApplicable>("each of the ", laws_.size(),
                                   " closed classes has its own stationary ",
                                   "law; keep one with --class STATE, or --start from a state");
    }
    if (choices_.stationary_start || is_irreducible(chain_)) {
      choices_.start.text =
          choices_.stationary_start ? "the stationary law" : "the stationary law (default)";
      choices_.stationary_start = true;
      return;
    }
    const std::vector<ergodic::CommunicatingClass> classes = communicating_classes(chain_);
    const auto open =
        std::find_if(classes.begin(), classes.end(), [](const auto& one) { return !one.closed; });
    const Index state = open == classes.end() ? 0 : open->states.front();
    choices_.start = {Eigen::VectorXd::Unit(chain_.states(), state),
                      "state " + states_.name(state) + " (default)"};
  }

  /// The bounds do not need it, so the report goes on where rounding hides it.
  void settle_variance(const Average& average) {
    try {
      variance_ = asymptotic_variance(average);
      page_.field("Variance",
                  number(*variance_, 9) + " (asymptotic: the length times that of the average)");
    } catch (const ergodic::NotConverged& error) {
      page_.field("Variance", error.what());
    }
  }

  /// With several closed classes there is no mean to deviate from, or to tell a level's side.
  void require_level() const {
    if (options_.question.level && options_.question.side != ergodic::Side::both) {
      return;
    }
    std::vector<Index> members;
    for (const ergodic::ClassLaw<double>& law : laws_) {
      members.push_back(law.states.front());
    }
    fail<ergodic::NotApplicable>(
        "the average has no single mean, since the chain has ", laws_.size(),
        " closed classes (those of states ", states_.names(members),
        "); keep one with --class STATE, or give a --level with --side upper or lower");
  }

  [[nodiscard]] double default_deviation(const Average& average) const {
    const Eigen::VectorXd& f = choices_.f.values;
    const double range = f.maxCoeff() - f.minCoeff();
    const Eigen::VectorXd recurrent = f(laws_.front().states);
    if (recurrent.maxCoeff() == recurrent.minCoeff()) {
      return round_number((range > 0 ? range : 1) / 100);
    }
    const double spread =
        range *
        std::sqrt(stationary(chain_).dot(((f.array() - mean(average)) / range).square().matrix()));
    return round_number(std::max(spread / 20, range * 1e-6));
  }

  [[nodiscard]] Question settle_question(const Average& average) const {
    using ergodic::Side;
    const auto field = [&](const std::string& name, const std::string& flag,
                           const std::string& text) {
      page_.field(name, text + (options_.given.contains(flag) ? "" : " (default)"));
    };
    Question question = options_.question;
    if (!question.has_threshold() && !question.length) {
      question.deviation = default_deviation(average);
    }
    if (question.deviation) {
      field("Deviation", "deviation", exact_text(*question.deviation));
    }
    if (question.level) {
      field("Level", "level", exact_text(*question.level));
      if (question.side == Side::both && *question.level != mean(average)) {
        question.side = *question.level > mean(average) ? Side::upper : Side::lower;
      }
    }
    field("Side", "side",
          question.side == Side::both    ? "both"
          : question.side == Side::upper ? "upper"
                                         : "lower");
    if (!question.length || !question.has_threshold() || options_.given.contains("risk")) {
      field("Risk", "risk", exact_text(question.risk));
    }
    if (question.length) {
      field("Length", "length",
            time == Time::discrete ? whole(*question.length) : exact_text(*question.length));
    }
    note_likely_slips(question);
    return question;
  }

  /// These questions have answers, which look like good news.
  void note_likely_slips(const Question& question) const {
    const double least = choices_.f.values.minCoeff();
    const double greatest = choices_.f.values.maxCoeff();
    if ((question.level && (*question.level < least || *question.level > greatest)) ||
        (options_.question.deviation && *question.deviation > greatest - least)) {
      page_.field("Note", message("f runs only from ", number(least), " to ", number(greatest),
                                  ", so check the ", question.level ? "level" : "deviation",
                                  "; a percentage needs its sign, as in 99.9%"));
    }
    if (question.risk > 0.5) {
      page_.field("Note", "the risk is the chance of a miss; 95% confidence is --risk 0.05");
    }
  }

  [[nodiscard]] Subject subject_of(const Average& average) const {
    Subject subject;
    subject.discrete = time == Time::discrete;
    subject.function = choices_.f.text;
    subject.start = choices_.start.text;
    subject.bounds = all_bounds(average, options_.sharp);
    if (variance_) {
      subject.normal = normal_approximation(mean(average), *variance_);
    }
    const ergodic::Sharp<double, time> sharp(average, options_.sharp);
    subject.true_tail = [sharp](const Question& q) {
      return tail_enclosure(sharp, for_tail<time>(q));
    };
    subject.too_short = [sharp](const Question& q) {
      return static_cast<double>(too_short(sharp, for_sample_size(q)));
    };
    subject.simulate = [average, seed = options_.seed](const Question& q, std::int64_t replicas) {
      return monte_carlo_tail(average, {.length = length_of<time>(q),
                                        .deviation = q.deviation,
                                        .level = q.level,
                                        .side = q.side,
                                        .replicas = replicas,
                                        .seed = static_cast<std::uint64_t>(seed),
                                        .risk = 1e-3});
    };
    subject.moves = [this](double length) {
      return time == Time::discrete ? length : jumps_within(length);
    };
    return subject;
  }

  /// The jumps in the busiest closed class, and at most those on the way to one.
  [[nodiscard]] double jumps_within(double length) const {
    Eigen::VectorXd exit = -chain_.matrix().diagonal();
    double busiest = 0;
    std::vector<Index> recurrent;
    for (const ergodic::ClassLaw<double>& law : laws_) {
      busiest = std::max(busiest, law.probabilities.dot(Eigen::VectorXd(exit(law.states))));
      recurrent.insert(recurrent.end(), law.states.begin(), law.states.end());
    }
    exit(recurrent).setZero();
    const double on_the_way = choices_.stationary_start || exit.maxCoeff() == 0
                                  ? 0
                                  : choices_.start.values.dot(hitting_times(chain_, recurrent));
    return length * busiest + std::min(length, on_the_way) * exit.maxCoeff();
  }

  const Options& options_;
  Page& page_;
  States states_;
  Choices choices_;
  Chain chain_;
  std::vector<ergodic::ClassLaw<double>> laws_;
  std::optional<double> variance_;
};

}  // namespace

void print_analysis(const Model& model, const Choices& choices, const Options& options,
                    Page& page) {
  const std::string heading =
      model.observed ? "The fitted chain: ALL that follows holds only if it is the true one"
                     : "The chain";
  if (model.time == Time::discrete) {
    Analysis<Time::discrete>(model, choices, options, page).print(heading);
  } else {
    Analysis<Time::continuous>(model, choices, options, page).print(heading);
  }
}

}  // namespace report
