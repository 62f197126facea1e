#include "numerus/analysis/psychophysics.hpp"

namespace numerus::analysis {

Json LiveQuest::state() const {
  const stats::QuestEstimate estimate = quest_.estimate();
  const bool usable = estimate.flag == stats::FitFlag::none;
  const auto unless_flagged = [&](double value) {
    return usable ? Json(levels_.on_scale(value)) : Json();
  };
  Json json;
  json["trial"] = estimate.trials + 1;
  json["intensity"] = levels_.on_scale(estimate.next);
  if (const std::string name = levels_.name(estimate.next); !name.empty()) json["level"] = name;
  json["threshold"] = unless_flagged(estimate.mean);
  json["low"] = unless_flagged(estimate.low);
  json["high"] = unless_flagged(estimate.high);
  json["mean"] = estimate.mean;
  json["sd"] = estimate.sd;
  json["mode"] = estimate.mode;
  json["median"] = estimate.median;
  json["next"] = estimate.next;
  json["flag"] = usable ? Json() : Json(flag_name(estimate.flag));
  return json;
}

void LiveQuest::add(bool correct, std::optional<double> intensity) {
  quest_.update(intensity ? to_log10(*intensity, scale_) : quest_.next(), correct);
}

}  // namespace numerus::analysis
