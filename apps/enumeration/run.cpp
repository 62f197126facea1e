#include "enumeration/run.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "enumeration/report/sections.hpp"
#include "enumeration/workbench.hpp"
#include "numerus/core/error.hpp"

namespace numerus::enumeration {
namespace {

constexpr const char* study_name = "numerus enumeration";

/// Provenance then names the settings that held, whether they came from a preset or from plan.json.
Invocation with_settings(Invocation invocation, const Plan& plan, std::uint64_t seed) {
  Json settings = plan_json(plan);
  settings["seed"] = seed;
  for (const auto& [key, setting] : settings.items()) {
    ResolvedOption option{.key = option_key(key), .name = key, .is_list = setting.is_array()};
    option.given = invocation.given(option.key);
    for (const Json& value : setting) {
      option.values.push_back(value.is_string() ? OptionValue(value.get<std::string>())
                                                : OptionValue(value.get<std::uint64_t>()));
    }
    std::erase_if(invocation.options, [&](const auto& other) { return other.name == option.name; });
    invocation.options.push_back(option);
  }
  return invocation;
}

/// The later stages have no --device or --precision, which the library's advice would name.
void check_trained_compute(const networks::StudyOptions& options) {
  try {
    (void)nets::resolved(options.compute);
  } catch (const InputError&) {
    throw InputError(
        {.file = options.out,
         .cause = fmt::format("these networks were trained {}, which this machine lacks",
                              options.compute.device == nets::Device::cuda
                                  ? "on a GPU"
                                  : "on a processor with bfloat16"),
         .remedy = "Run this command on a machine of that kind. Networks that were trained with "
                   "float32 on a CPU can be tested anywhere."});
  }
}

std::size_t train_all(const networks::Study& study, const Plan& plan) {
  save_plan(plan, study.options());
  std::size_t models = 0;
  for (std::size_t k = 0; k < study.options().seeds; ++k) {
    models += train_networks(study, plan, study.options().seed + k);
  }
  return models;
}

void report_all(networks::Study& study, const Plan& plan, Depth depth) {
  Results results{.plan = plan, .compute = study.compute_text()};
  for (std::size_t k = 0; k < study.options().seeds; ++k) {
    const std::uint64_t seed = study.options().seed + k;
    results.evaluations.push_back(evaluate(study, plan, seed));
    if (depth != Depth::units) continue;
    Analysis& analysis = results.analyses.emplace_back(analyze(study, plan, seed));
    if (k == 0) continue;
    // These are large, and only the first seed's are drawn.
    analysis.hcnn.similarity.images.reset();
    analysis.dbn.similarity.images.reset();
  }
  const networks::Claims claims = judge_paper(results);
  add_tables(results, study);
  study.finish(claims, study_report(results, claims), {{"departures", departures(plan)}});
}

}  // namespace

void train_study(const networks::StudyOptions& options, const Plan& plan,
                 const Invocation& invocation) {
  const networks::Study study(study_name, with_network(options), invocation);
  const std::size_t models = train_all(study, plan);
  const std::string folder = options.out / "models" / networks::preset_name(options.preset);
  if (options.json) {
    return fmt::print("{}", json_text({{"models", models}, {"folder", folder}}));
  }
  fmt::print("{} are in {}\nNext: {} analyze --out {}\n", counted(models, "model"), folder,
             study_name, shell_quoted(options.out));
}

void report_study(networks::StudyOptions options, Depth depth, const Invocation& invocation) {
  const Plan plan = load_plan(options);
  check_trained_compute(options);
  networks::Study study(study_name, with_network(options),
                        with_settings(invocation, plan, options.seed));
  report_all(study, plan, depth);
}

void run_study(const networks::StudyOptions& options, const Plan& plan,
               const Invocation& invocation) {
  networks::Study study(study_name, with_network(options),
                        with_settings(invocation, plan, options.seed));
  train_all(study, plan);
  report_all(study, plan, Depth::units);
}

}  // namespace numerus::enumeration
