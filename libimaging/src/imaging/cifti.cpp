#include "imaging/cifti.hpp"

#include <charconv>
#include <cmath>
#include <string_view>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "imaging/refuse.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

[[noreturn]] void damaged(const ImageHeader& header, std::string_view what) {
  refuse(header.file, fmt::format("its CIFTI description is damaged: {}", what));
}

template <class Number>
std::vector<Number> numbers_in(const pugi::xml_node& node, const ImageHeader& header) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::string_view text = node.child_value();
  std::vector<Number> numbers;
  for (std::size_t at = text.find_first_not_of(spaces); at != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(&text[at], text.data() + text.size(), numbers.emplace_back());
    if (error != std::errc()) damaged(header, fmt::format("{} is not numbers", node.name()));
    at = text.find_first_not_of(spaces, end - text.data());
  }
  return numbers;
}

pugi::xml_node map_of(const pugi::xml_node& matrix, char dimension) {
  for (const pugi::xml_node& map : matrix.children("MatrixIndicesMap")) {
    const std::string_view dimensions = map.attribute("AppliesToMatrixDimension").value();
    if (dimensions.find(dimension) != std::string_view::npos) return map;
  }
  return {};
}

/// Such as "series" or "brain_models".
std::string type_of(const pugi::xml_node& map) {
  constexpr std::string_view prefix = "CIFTI_INDEX_TYPE_";
  const std::string_view type = map.attribute("IndicesMapToDataType").value();
  return type.starts_with(prefix) ? tables::lower_case(type.substr(prefix.size())) : "nothing";
}

std::vector<Point> voxel_positions(const pugi::xml_node& model, const ImageHeader& header) {
  const pugi::xml_node matrix =
      model.parent().child("Volume").child("TransformationMatrixVoxelIndicesIJKtoXYZ");
  const std::vector<double> entries = numbers_in<double>(matrix, header);
  const std::vector<double> indices = numbers_in<double>(model.child("VoxelIndicesIJK"), header);
  if (entries.size() != 16 || indices.size() % 3 != 0) damaged(header, "its voxels have no place");
  const arma::mat44 affine = arma::mat(entries.data(), 4, 4).t() *
                             std::pow(10, matrix.attribute("MeterExponent").as_int(-3) + 3);
  std::vector<Point> positions;
  for (std::size_t i = 0; i < indices.size(); i += 3) {
    positions.push_back(apply_affine(affine, {indices[i], indices[i + 1], indices[i + 2]}));
  }
  return positions;
}

std::vector<BrainModel> brain_models(const pugi::xml_node& map, const ImageHeader& header) {
  std::vector<BrainModel> models;
  std::size_t total = 0;
  const std::size_t rows = header.dimensions[5];
  for (const pugi::xml_node& node : map.children("BrainModel")) {
    BrainModel model{.structure = node.attribute("BrainStructure").value(),
                     .first_row = node.attribute("IndexOffset").as_ullong()};
    if (node.attribute("ModelType").value() == std::string_view("CIFTI_MODEL_TYPE_SURFACE")) {
      model.surface_vertices = node.attribute("SurfaceNumberOfVertices").as_uint();
      model.vertices = numbers_in<std::size_t>(node.child("VertexIndices"), header);
    } else {
      model.positions = voxel_positions(node, header);
    }
    const std::size_t count = model.vertices.size() + model.positions.size();
    if (count != node.attribute("IndexCount").as_ullong() || count > rows ||
        model.first_row > rows - count) {
      damaged(header, fmt::format("the size of {} is wrong", model.structure));
    }
    total += count;
    models.push_back(std::move(model));
  }
  if (total != rows) damaged(header, "its structures do not add up to its rows");
  return models;
}

void read_label_tables(const pugi::xml_node& map, Cifti& cifti) {
  for (const pugi::xml_node& named : map.children("NamedMap")) {
    cifti.map_names.emplace_back(named.child_value("MapName"));
    auto& names = cifti.label_names.emplace_back();
    for (const pugi::xml_node& label : named.child("LabelTable").children("Label")) {
      names[label.attribute("Key").as_int()] = label.child_value();
    }
  }
}

}  // namespace

Cifti read_cifti(const ImageHeader& header) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_string(header.cifti_xml.c_str());
      !parsed) {
    damaged(header, parsed.description());
  }
  const pugi::xml_node root = document.child("CIFTI");
  if (root.attribute("Version").as_double() != 2) {
    refuse(header.file, "it is not version 2 of CIFTI",
           "Convert it with 'wb_command -file-convert -cifti-version-convert'.");
  }
  const pugi::xml_node columns = map_of(root.child("Matrix"), '0');
  const pugi::xml_node rows = map_of(root.child("Matrix"), '1');
  const std::string contents = fmt::format("{} by {}", type_of(columns), type_of(rows));

  Cifti cifti{.rows = header.dimensions[5]};
  if (contents == "series by parcels") {
    cifti.kind = CiftiKind::ptseries;
    for (const pugi::xml_node& parcel : rows.children("Parcel")) {
      cifti.parcel_names.emplace_back(parcel.attribute("Name").value());
    }
    if (cifti.parcel_names.size() != cifti.rows)
      damaged(header, "it names too few or many parcels");
  } else if (contents == "series by brain_models") {
    cifti.models = brain_models(rows, header);
  } else if (contents == "labels by brain_models") {
    cifti.kind = CiftiKind::dlabel;
    cifti.models = brain_models(rows, header);
    read_label_tables(columns, cifti);
    if (cifti.map_names.size() != header.volumes) damaged(header, "it names too few or many maps");
  } else {
    refuse(header.file,
           fmt::format("this CIFTI file holds {}, not time series or labels", contents),
           "A scan is a dtseries or ptseries, and an atlas is a dlabel.");
  }
  if (header.grid.voxels() * header.dimensions[3] * header.dimensions[6] != 1) {
    damaged(header, "it has more than two dimensions");
  }
  if (columns.attribute("SeriesUnit").value() == std::string_view("SECOND")) {
    const double step = columns.attribute("SeriesStep").as_double() *
                        std::pow(10, columns.attribute("SeriesExponent").as_int());
    if (step > 0) cifti.tr_seconds = step;
  }
  return cifti;
}

}  // namespace numerus::imaging
