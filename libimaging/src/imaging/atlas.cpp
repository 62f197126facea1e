#include "numerus/imaging/atlas.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "imaging/cifti.hpp"
#include "imaging/nifti_parts.hpp"
#include "imaging/node_lists.hpp"
#include "imaging/refuse.hpp"
#include "numerus/imaging/bids.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/limits.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

namespace fs = std::filesystem;

constexpr const char* label_remedy =
    "An atlas holds one whole label for each voxel. Resample it by nearest neighbor, and turn "
    "probability maps into labels.";

/// The labels of one map, with 0 for anything that is not positive.
std::vector<std::int32_t> read_labels(const ImageHeader& header, std::size_t map) {
  std::vector<std::int32_t> labels;
  std::size_t column = 0;
  stream_values(header, [&](std::span<const double> values) {
    for (const double value : values) {
      if (header.volumes > 1 && column++ % header.volumes != map) continue;
      const double label = value > 0 ? std::round(value) : 0;
      if (label > INT32_MAX || (value > 0 && std::abs(value - label) > 1e-3)) {
        refuse(header.file, fmt::format("it holds {:g}, which is not a label", value),
               label_remedy);
      }
      labels.push_back(static_cast<std::int32_t>(label));
    }
  });
  return labels;
}

std::size_t chosen_map(const Cifti& cifti, const fs::path& file, const std::string& wanted) {
  if (wanted.empty() && cifti.map_names.size() == 1) return 0;
  for (std::size_t map = 0; map < cifti.map_names.size(); ++map) {
    if (wanted == std::to_string(map + 1) || (!wanted.empty() && wanted == cifti.map_names[map])) {
      return map;
    }
  }
  refuse(file,
         fmt::format("it holds {} maps: {}", cifti.map_names.size(),
                     tables::list_some(cifti.map_names)),
         "Choose one with [[atlas_map]], by name or by position from 1.");
}

/// In a dlabel the background is the label named "???", whose key need not be 0.
void clear_unlabeled(Atlas& atlas, std::size_t map, const NodeNames& names) {
  const auto unlabeled = std::ranges::find(names, "???", &NodeNames::value_type::second);
  if (unlabeled == names.end() || unlabeled->first == 0) return;
  std::set<long> used;
  std::size_t column = 0;
  stream_values(atlas.header, [&](std::span<const double> values) {
    for (const double value : values) {
      if (column++ % atlas.header.volumes == map) used.insert(std::lround(value));
    }
  });
  // Workbench adds an unused "???" to a table that has none, in which 0 may be the background.
  const bool was_chosen = unlabeled->first < 0 || used.contains(unlabeled->first);
  if (was_chosen && used.contains(0) && names.contains(0)) {
    refuse(atlas.header.file,
           fmt::format("its parcel '{}' has the key 0, and nodes are counted from 1", names.at(0)),
           "Give it another key with 'wb_command -cifti-label-modify-keys'.");
  }
  std::ranges::replace(atlas.node_at, unlabeled->first, 0);
}

/// Leaves labels in `atlas.node_at`, and returns the names that the file gives them.
NodeNames read_cifti_atlas(Atlas& atlas, const AtlasOptions& options) {
  const fs::path& file = atlas.header.file;
  Cifti cifti = read_cifti(atlas.header);
  if (cifti.kind == CiftiKind::dtseries) refuse(file, "it holds time series, not labels");
  if (!options.transforms.empty()) refuse(file, "a CIFTI atlas cannot be carried by a transform");
  if (cifti.kind == CiftiKind::dlabel) {
    const std::size_t map = chosen_map(cifti, file, options.map);
    atlas.kind = AtlasKind::dense;
    atlas.models = std::move(cifti.models);
    atlas.node_at = read_labels(atlas.header, map);
    atlas.header.grid.world_from_voxel = cifti.world_from_voxel;
    clear_unlabeled(atlas, map, cifti.label_names[map]);
    return cifti.label_names[map];
  }
  atlas.kind = AtlasKind::parcels;
  NodeNames names;
  for (const std::string& name : cifti.parcel_names) {
    atlas.node_at.push_back(static_cast<std::int32_t>(names.size() + 1));
    names[atlas.node_at.back()] = name;
  }
  return names;
}

/// Makes the nodes from the labels in `atlas.node_at`, and leaves their indices there.
void index_nodes(Atlas& atlas, const std::string& selection) {
  std::map<long, std::int32_t> index_of;
  long previous = 0;
  for (const long label : atlas.node_at) {
    if (label == 0 || label == std::exchange(previous, label)) continue;
    index_of.emplace(label, no_node);
    if (index_of.size() > tables::max_nodes) {
      refuse(atlas.header.file, fmt::format("it has over {} labels", tables::max_nodes),
             label_remedy);
    }
  }
  auto labels = collect<long>(index_of, [&](const auto& entry) { return entry.first; });
  if (!selection.empty()) labels = select_labels(labels, selection, atlas.header.file);
  if (labels.size() < 2) {
    refuse(atlas.header.file,
           fmt::format("a connectome needs two or more nodes, and there are {}", labels.size()));
  }
  for (const long label : labels) {
    index_of[label] = static_cast<std::int32_t>(atlas.nodes.size());
    atlas.nodes.push_back({.label = label, .name = std::to_string(label)});
  }
  for (std::int32_t& entry : atlas.node_at) entry = entry == 0 ? no_node : index_of[entry];
}

void find_centroids(Atlas& atlas) {
  // Each column is a sum of positions, then their count.
  arma::mat sums(4, atlas.nodes.size());
  const auto add = [&](std::size_t row, const Point& at) {
    const std::int32_t node = atlas.node_at[row];
    if (node != no_node) sums.col(node) += arma::vec4{at[0], at[1], at[2], 1};
  };
  for (std::size_t voxel = 0; atlas.kind == AtlasKind::volume && voxel < atlas.node_at.size();
       ++voxel) {
    if (atlas.node_at[voxel] != no_node) add(voxel, atlas.header.grid.position(voxel));
  }
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  for (const BrainModel& model : atlas.models) {
    for (std::size_t i = 0; i < model.positions.size(); ++i) {
      add(model.first_row + i, model.positions[i]);
    }
    for (std::size_t i = 0; i < model.vertices.size(); ++i)
      add(model.first_row + i, {nan, nan, nan});
  }
  for (std::size_t node = 0; node < atlas.nodes.size(); ++node) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      atlas.nodes[node].centroid[axis] = sums(axis, node) / sums(3, node);
    }
  }
}

void name_nodes(Atlas& atlas, NodeNames names, fs::path table) {
  if (table.empty() && atlas.kind == AtlasKind::volume) {
    const fs::path& file = atlas.header.file;
    table = without_gz(file).replace_extension(".tsv");
    // TemplateFlow keeps one table for all resolutions, and an empty file until it is downloaded.
    if (const std::optional<std::string> size = tables::bids_entity(file.filename(), "res");
        size && !fs::exists(table)) {
      std::string name = table.filename();
      table.replace_filename(
          name.erase(std::min(name.find("_res-"), name.size()), size->size() + 5));
    }
    if (!fs::exists(table) || fs::is_empty(table)) return;
  }
  if (!table.empty()) {
    if (atlas.kind == AtlasKind::parcels) refuse(table, "a ptseries names its own parcels");
    NodeList list = read_node_list(table);
    names = std::move(list.names);
    for (Node& node : atlas.nodes) node.network = list.networks[node.label];
    atlas.names_file = table;
  }
  const bool names_some = std::ranges::any_of(
      atlas.nodes, [&](const Node& node) { return names.contains(node.label); });
  for (Node& node : atlas.nodes) {
    if (const auto found = names.find(node.label); found != names.end()) {
      node.name = found->second;
    } else if (!table.empty()) {
      refuse(table, fmt::format("it has no row for label {} of the atlas", node.label));
    } else if (names_some) {
      // Workbench takes such a key for background, and other programs for a parcel.
      refuse(atlas.header.file,
             fmt::format("it holds the key {}, which its table of labels lacks", node.label),
             "Leave it out with [[nodes]], or name every key with [[atlas_names]].");
    }
  }
}

std::string entity(const fs::path& file, std::string_view key) {
  const std::optional<BidsName> name = parse_bids_name(file);
  return name ? name->value(key) : "";
}

/// Shen's and FSL's own files name no space.
bool is_known_fsl_atlas(const fs::path& file) {
  const std::string name = tables::lower_case(file.filename().string());
  return name.starts_with("harvardoxford-") ||
         (name.starts_with("shen") && name.find("268") != std::string::npos);
}

/// fMRIPrep's and TemplateFlow's names state a direction, and the wrong one is easily picked.
void check_direction(Atlas& atlas, const std::vector<fs::path>& transforms) {
  std::string space = atlas.space;
  for (const fs::path& file : std::views::reverse(transforms)) {
    const std::string from = entity(file, "from");
    if (!space.empty() && !from.empty() && !tables::equal_ignoring_case(space, from)) {
      refuse(file,
             fmt::format("it carries images from {}, but the atlas comes to it in {}", from, space),
             "Pass transforms that lead from the atlas's space to the scan's, listed as for "
             "antsApplyTransforms: the one that ends in the scan's space first.");
    }
    space = entity(file, "to");
    if (space.empty() && !from.empty()) space = parse_bids_name(file)->space("tpl");
    atlas.carried_to = space;
  }
}

}  // namespace

std::string space_in_name(const fs::path& file) {
  const BidsName parsed = parse_bids_name(file).value_or(BidsName());
  for (const std::string_view key : {"space", "tpl"}) {
    if (std::string space = parsed.space(key); !space.empty()) return space;
  }
  const std::string name = tables::lower_case(file.filename().string());
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (has("mni152nlin2009casym")) return fmriprep_mni152_space;
  return has("mni152nlin6asym") || has("fslmni152") ? fsl_mni152_space : "";
}

bool check_spaces(const Atlas& atlas, const std::string& scan_space, const fs::path& scan) {
  const bool is_carried = !atlas.atlas_from_scan.steps.empty();
  const std::string& atlas_space = is_carried ? atlas.carried_to : atlas.space;
  if (atlas.kind != AtlasKind::volume || scan_space.empty() || atlas_space.empty()) return false;
  if (tables::equal_ignoring_case(scan_space, atlas_space)) return true;
  refuse(scan,
         fmt::format("it is in the space {}, but the atlas {} is {} {}", scan_space,
                     atlas.header.file.filename().string(), is_carried ? "carried to" : "in",
                     atlas_space),
         fmt::format("Use a scan in {}, or carry the atlas over with [[atlas_transform FILE]].",
                     atlas_space));
}

Atlas load_atlas(const fs::path& file, const AtlasOptions& options) {
  Atlas atlas{.header = read_header(file), .space = options.space};
  NodeNames names;
  if (atlas.header.is_cifti()) {
    names = read_cifti_atlas(atlas, options);
  } else if (atlas.header.volumes > 1) {
    refuse(file, fmt::format("it has {} volumes", atlas.header.volumes), label_remedy);
  } else {
    atlas.node_at = read_labels(atlas.header, 0);
  }
  if (!options.map.empty() && atlas.kind != AtlasKind::dense) {
    refuse(file, "only a CIFTI dlabel has maps to choose from", "Leave out [[atlas_map]].");
  }
  index_nodes(atlas, options.nodes);
  find_centroids(atlas);
  name_nodes(atlas, std::move(names), options.names_file);

  atlas.space_is_given = !atlas.space.empty();
  if (atlas.space.empty()) atlas.space = space_in_name(file);
  if (atlas.space.empty()) atlas.space = Sidecar(file).text("Space").value_or("");
  if (atlas.space.empty() && is_known_fsl_atlas(file)) atlas.space = fsl_mni152_space;
  check_direction(atlas, options.transforms);
  atlas.atlas_from_scan = read_transform(options.transforms);
  return atlas;
}

bool has_networks(const Atlas& atlas) {
  return std::ranges::any_of(atlas.nodes, [](const Node& node) { return !node.network.empty(); });
}

}  // namespace numerus::imaging
