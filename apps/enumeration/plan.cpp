#include "enumeration/plan.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "enumeration/images.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/lists.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/store/stage.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::enumeration {
namespace {

/// Version 1 lacks readout-iterations and authors_code, which had their defaults.
constexpr int plan_format = 2;
constexpr double most_images = 1e6;
/// What an HCNN and a readout both take. They would refuse more only after other training.
constexpr double most_units = 4096;
constexpr double most_epochs = 1e5;

/// Calls `visit(key, member, help, low, high)` for each setting. The key names its option too.
template <class Visit>
void for_each_setting(const Visit& visit) {
  const double fewest_images = 2 * numbers_shown;
  visit("training-images", &Plan::training_images, "Training images of each set", fewest_images,
        most_images);
  visit("validation-images", &Plan::validation_images,
        "Images that choose the HCNN's epoch and the best size", fewest_images, most_images);
  visit("test-images", &Plan::test_images, "Test images of each set", fewest_images, most_images);
  visit("tuning-images", &Plan::tuning_images, "Fresh images of set A, for tuning curves",
        fewest_images, most_images);
  visit("dense-units", &Plan::dense_units,
        "Of the HCNN. Further sizes are trained on set A, for comparison", 2, most_units);
  visit("hcnn-epochs", &Plan::hcnn_epochs, "Epochs of each HCNN", 1, most_epochs);
  visit("dbn-units", &Plan::dbn_units, "Of the DBN's two layers", 2, most_units);
  visit("dbn-epochs", &Plan::dbn_epochs, "Of the DBN's two layers", 1, most_epochs);
  visit("sweep-units", &Plan::sweep_units, "Sizes to try in each layer of the DBN", 2, most_units);
  visit("sweep-epochs", &Plan::sweep_epochs, "Of each layer in the sweep", 1, most_epochs);
  visit("readout-iterations", &Plan::readout_iterations, "Of L-BFGS, for each readout of the DBN",
        1, most_epochs);
}

Plan preset_plan(networks::Preset preset) {
  if (preset == networks::Preset::paper) return {};
  return {.sets = {"A"},
          .dense_units = {90},
          .hcnn_epochs = 15,
          .dbn_epochs = {60, 30},
          .sweep_units = {}};
}

std::string setting_text(std::size_t value) { return std::to_string(value); }

template <class T>
std::string setting_text(const std::vector<T>& values) {
  return values.empty() ? "none" : fmt::format("{}", fmt::join(values, ","));
}

template <class T>
std::string preset_defaults(T Plan::* member) {
  const std::string quick = setting_text(preset_plan(networks::Preset::quick).*member);
  const std::string paper = setting_text(preset_plan(networks::Preset::paper).*member);
  return quick == paper ? paper : fmt::format("quick {}; paper {}", quick, paper);
}

/// The name that `stimuli --sets` has for the paper's letter.
std::string stimuli_name(const std::string& letter) {
  return std::string(stimuli::set_info(set_lettered(letter)).name);
}

/// A readout holds the training images and a layer's responses to them, but only after training.
void check_plan_memory(const Plan& plan) {
  std::size_t widest = std::ranges::max(plan.dbn_units);
  for (const std::size_t units : plan.sweep_units) widest = std::max(widest, units);
  const std::size_t values = plan.training_images * (image_side * image_side + widest);
  require_memory(
      static_cast<double>(values * sizeof(float)),
      fmt::format("the responses of {} units to {} training images", widest, plan.training_images));
}

void check_plan(const Plan& plan) {
  if (plan.sets.empty() || plan.sets.front() != "A") {
    throw UsageError("--sets must include A, on which the networks' units are analyzed.");
  }
  if (plan.dbn_units.size() != 2 || plan.dbn_epochs.size() != 2) {
    throw UsageError("--dbn-units and --dbn-epochs each take two numbers, such as 60,30.");
  }
  if (plan.dense_units.empty() ||
      std::set(plan.dense_units.begin(), plan.dense_units.end()).size() < plan.dense_units.size()) {
    throw UsageError("--dense-units must name each size once.");
  }
  for (const std::size_t count :
       {plan.training_images, plan.validation_images, plan.test_images, plan.tuning_images}) {
    if (count % numbers_shown == 0) continue;
    throw UsageError(
        fmt::format("Each number is shown equally often, so a count of images must be a multiple "
                    "of {}, not {}.",
                    numbers_shown, count));
  }
  check_plan_memory(plan);
}

}  // namespace

std::string option_key(std::string setting) {
  std::ranges::replace(setting, '-', '_');
  return setting;
}

void add_plan_options(app::Command& command, PlanOptions& options) {
  command.heading("Departures from the preset");
  std::vector<std::string> words = Plan().sets;
  for (const std::string& letter : Plan().sets) words.push_back(stimuli_name(letter));
  command
      .option("sets", options.given.sets,
              fmt::format("The paper's sets, by letter or by name: {}", fmt::join(words, ", ")))
      .one_of(words)
      .value_name("SET")
      .commas()
      .default_text(preset_defaults(&Plan::sets));
  for_each_setting([&]<class T>(const std::string& key, T Plan::* member, const char* help,
                                double low, double high) {
    Option option = command.option(option_key(key), options.given.*member, help);
    option.range(low, high).default_text(preset_defaults(member));
    if constexpr (!std::integral<T>) option.commas();
  });
  command.flag("no_sweep", options.no_sweep, "Leave out the sweep of sizes")
      .excludes("sweep_units");
  command.flag(
      "authors_code", options.given.authors_code,
      "Build and train the HCNN as the authors' code does, where that departs from their text");
}

Plan chosen_plan(networks::Preset preset, const PlanOptions& options,
                 const Invocation& invocation) {
  Plan plan = preset_plan(preset);
  if (invocation.given("sets")) plan.sets = options.given.sets;
  for (const std::string& letter : Plan().sets) {
    std::ranges::replace(plan.sets, stimuli_name(letter), letter);
  }
  for_each_setting([&](const std::string& key, auto member, auto...) {
    if (invocation.given(option_key(key))) plan.*member = options.given.*member;
  });
  plan.authors_code = options.given.authors_code;
  if (options.no_sweep) plan.sweep_units.clear();
  if (plan.sweep_units.empty() && invocation.given("sweep_epochs")) {
    throw UsageError("--sweep-epochs needs a sweep: name its sizes with --sweep-units.");
  }
  sort_distinct(plan.sets);
  sort_distinct(plan.sweep_units);
  check_plan(plan);
  return plan;
}

bool has_full_sweep(const Plan& plan) {
  const std::vector<std::size_t> full = {100, 200, 300, 400, 500, 600, 700, 800, 900, 1000};
  return plan.sweep_units == full && plan.sweep_epochs == Plan().dbn_epochs[0];
}

bool has_full_networks(const Plan& plan) {
  const Plan paper;
  return plan.training_images >= paper.training_images && plan.test_images >= paper.test_images &&
         plan.tuning_images >= paper.tuning_images && plan.hcnn_epochs >= paper.hcnn_epochs &&
         std::ranges::equal(plan.dbn_epochs, paper.dbn_epochs, std::greater_equal()) &&
         plan.dense_units[0] == paper.dense_units[0] && plan.dbn_units == paper.dbn_units;
}

std::vector<std::string> departures(const Plan& plan) {
  const Plan paper;
  std::vector<std::string> clauses;
  const auto compare = [&](const auto& ours, const auto& theirs, const char* what) {
    if (ours == theirs) return;
    clauses.push_back(fmt::format("{} {}, not {}", what, setting_text(ours), setting_text(theirs)));
  };
  compare(plan.sets, paper.sets, "sets");
  compare(plan.training_images, paper.training_images, "training images");
  compare(plan.test_images, paper.test_images, "test images");
  compare(plan.tuning_images, paper.tuning_images, "tuning images");
  compare(plan.dense_units[0], paper.dense_units[0], "dense units");
  compare(plan.hcnn_epochs, paper.hcnn_epochs, "HCNN epochs");
  compare(plan.dbn_units, paper.dbn_units, "DBN units");
  compare(plan.dbn_epochs, paper.dbn_epochs, "DBN epochs");
  compare(plan.readout_iterations, paper.readout_iterations, "readout iterations");
  if (plan.authors_code) clauses.emplace_back("the HCNN of the authors' code, not of their text");
  return clauses;
}

Json plan_json(const Plan& plan) {
  Json json = {{"sets", plan.sets}};
  for_each_setting([&](const char* key, auto member, auto...) { json[key] = plan.*member; });
  return json;
}

void save_plan(const Plan& plan, const networks::StudyOptions& options) {
  Json json = {{"format_version", plan_format},
               {"preset", networks::preset_name(options.preset)},
               {"seed", options.seed},
               {"seeds", options.seeds},
               {"cuda", options.compute.device == nets::Device::cuda},
               {"authors_code", plan.authors_code},
               {"bfloat16", options.compute.precision == nets::Precision::bfloat16}};
  json.update(plan_json(plan));
  const std::string text = json_text(json);
  Stage(options.out, "plan").run({.options = text}, [&](StageOutput& output) {
    output.write("models/plan.json", text);
  });
}

Plan load_plan(networks::StudyOptions& options) {
  const std::filesystem::path file = options.out / "models/plan.json";
  const auto refuse = [&](const std::filesystem::path& place, const char* cause) {
    return InputError({.file = place,
                       .cause = cause,
                       .remedy = fmt::format("Run 'numerus enumeration train --out {}' first.",
                                             shell_quoted(options.out))});
  };
  if (!std::filesystem::exists(file)) throw refuse(options.out, "no networks were trained here");
  try {
    Json json = Json::parse(tables::read_file(file));
    if (json.at("format_version") == 1) {
      json.update({{"readout-iterations", Plan().readout_iterations}, {"authors_code", false}});
    } else if (json.at("format_version") != plan_format) {
      throw refuse(file, "another version of Numerus wrote this plan");
    }
    using networks::Preset;
    options.preset = json.at("preset") == "paper" ? Preset::paper : Preset::quick;
    json.at("seed").get_to(options.seed);
    json.at("seeds").get_to(options.seeds);
    options.compute.device = json.at("cuda").get<bool>() ? nets::Device::cuda : nets::Device::cpu;
    options.compute.precision =
        json.at("bfloat16").get<bool>() ? nets::Precision::bfloat16 : nets::Precision::float32;
    Plan plan;
    json.at("sets").get_to(plan.sets);
    json.at("authors_code").get_to(plan.authors_code);
    for_each_setting(
        [&](const char* key, auto member, auto...) { json.at(key).get_to(plan.*member); });
    check_plan(plan);
    if (options.seeds == 0) throw refuse(file, "this plan is damaged");
    return plan;
  } catch (const Json::exception&) {
    throw refuse(file, "this plan is damaged");
  } catch (const UsageError&) {
    throw refuse(file, "this plan is damaged");
  }
}

}  // namespace numerus::enumeration
