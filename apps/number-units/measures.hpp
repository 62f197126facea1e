// The forms in which steps and summary.json keep the measures of the battery.
#pragma once

#include "numerus/probes/battery.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::probes {

NUMERUS_STORED(UnitGroup, units, preferred, curves)
NUMERUS_STORED(LayerUnits, units, constant, with_number_effect, shuffled, sizes, selective_by_size,
               controlled_by_size, selective, controlled)

inline void fields(UnitObserver& observer, const auto& field) {
  field("w", observer.weber.w);
  field("low", observer.weber.low);
  field("high", observer.weber.high);
  field("trials", observer.weber.trials);
  field("correct", observer.weber.correct);
  field("area_agrees", observer.accuracy.area_agrees);
  field("area_equal", observer.accuracy.area_equal);
  field("area_opposes", observer.accuracy.area_opposes);
  field("accuracy", observer.accuracy.overall);
  field("control_accuracy", observer.control_accuracy);
  field("number_given_area", observer.number_given_area);
  field("cues_given_number", observer.cues_given_number);
  field("estimates", observer.estimates);
}

inline void fields(LayerRetest& layer, const auto& field) {
  field("still_selective", layer.still_selective);
  field("same_preference", layer.same_preference);
  field("curves", layer.curves);
  field("strongest_tuning", layer.strongest_tuning);
  field("selective_readout", layer.selective);
  field("any_readout", layer.any);
}

}  // namespace numerus::probes

namespace numerus::units {

using probes::LayerRetest;
using probes::Measures;
using probes::Protocol;
using probes::Subject;

}  // namespace numerus::units
