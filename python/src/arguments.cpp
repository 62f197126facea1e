#include "arguments.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "number-units/live_network.hpp"

namespace numerus::python {
namespace {

template <class Value>
using Flat = nb::ndarray<const Value, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// A table can outlive the call, and end on any thread.
std::shared_ptr<nb::object> shared(nb::handle object) {
  return {new nb::object(nb::borrow(object)), [](nb::object* held) {
            const nb::gil_scoped_acquire gil;
            delete held;
          }};
}

/// `respond` is that of a numerus._network.LentNetwork.
units::LiveNetwork live_network(nb::handle respond) {
  return [function = shared(respond)](const arma::fmat& pixels, std::size_t side) {
    const nb::gil_scoped_acquire gil;
    // The function gets a copy, which it may keep or change.
    const nb::ndarray<nb::numpy, float> images(const_cast<float*>(pixels.memptr()),
                                               {pixels.n_cols, side, side});
    std::vector<units::LayerResponses> layers;
    const auto given = nb::cast<nb::dict>((*function)(nb::cast(images, nb::rv_policy::copy)));
    for (const auto [name, values] : given) {
      const auto array = nb::cast<Flat<float>>(values, /*convert=*/false);
      layers.push_back({nb::cast<std::string>(name),
                        {shared(values), array.data()},
                        array.size() / pixels.n_cols});
    }
    return layers;
  };
}

tables::LentData lent_data(nb::handle lent) {
  tables::LentData data = {.ending = nb::cast<std::string>(lent.attr("ending")),
                           .index_columns = nb::cast<std::size_t>(lent.attr("index_columns")),
                           .rows = nb::cast<std::size_t>(lent.attr("rows")),
                           .key = nb::cast<std::optional<std::string>>(lent.attr("key"))};
  for (const nb::handle piece : lent.attr("pieces")) {
    const auto bytes = nb::cast<Flat<std::uint8_t>>(piece, /*convert=*/false);
    data.pieces.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  if (nb::hasattr(lent, "respond")) data.object = live_network(lent.attr("respond"));
  const std::shared_ptr<nb::object> owner = shared(lent);
  for (const nb::handle name : lent.attr("names")) {
    const auto values = [owner, position = data.columns.size()] {
      const nb::gil_scoped_acquire gil;
      const nb::object column = owner->attr("column")(position);
      return tables::LentValues{nb::cast<Flat<double>>(column[0], /*convert=*/false).data(),
                                nb::cast<std::vector<std::string>>(column[1]),
                                nb::cast<bool>(column[2])};
    };
    data.columns.push_back({nb::cast<std::string>(name), values});
  }
  return data;
}

}  // namespace

Arguments::Arguments(const nb::dict& given) {
  for (const auto [key, items] : given) {
    std::vector<std::string> texts;
    for (const nb::handle item : items) {
      if (nb::bytes text; nb::try_cast(item, text)) {
        texts.emplace_back(text.c_str(), text.size());
        continue;
      }
      texts.push_back(
          loans_.emplace_back(nb::cast<std::string>(item.attr("label")), lent_data(item)).name());
    }
    texts_.emplace_back(nb::cast<std::string>(key), std::move(texts));
  }
}

void Arguments::store_in(OptionSet& set) const {
  for (const auto& [key, texts] : texts_) set.set(key, texts);
  set.check_relations();
}

}  // namespace numerus::python
