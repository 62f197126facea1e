#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "numerus/imaging/nifti.hpp"
#include "numerus/imaging/transform.hpp"

namespace numerus::imaging {

/// The template space of FSL and of the HCP.
inline constexpr const char* fsl_mni152_space = "MNI152NLin6Asym";

/// The one that fMRIPrep writes by default.
inline constexpr const char* fmriprep_mni152_space = "MNI152NLin2009cAsym";

struct Node {
  long label = 0;
  std::string name;     ///< The label in digits, where nothing names the node.
  Point centroid{};     ///< In the atlas's own space. NaN for a parcel on a surface.
  std::string network;  ///< Empty unless the table of names gives it.
};

struct AtlasOptions {
  /// The template space, such as MNI152NLin6Asym. If empty, the file's name or sidecar gives it.
  std::string space;
  /// ITK transforms that carry the atlas into the scans' space; see read_transform.
  std::vector<std::filesystem::path> transforms;
  /// A table of labels and names. If empty, a `.tsv` named like the atlas, or a dlabel's own table.
  std::filesystem::path names_file;
  /// The nodes to keep: labels and ranges such as "1-99,134-235", or a file of labels. Empty is
  /// all.
  std::string nodes;
  /// Which map of a dlabel that holds several, by name or position from 1.
  std::string map;
};

/// One structure of a CIFTI file: vertices of a surface, or voxels.
struct BrainModel {
  std::string structure;
  std::size_t first_row = 0;
  std::size_t surface_vertices = 0;  ///< The size of the whole mesh; 0 for voxels.
  std::vector<std::size_t> vertices;
  std::vector<Point> positions;  ///< Of the voxels.
};

enum class AtlasKind {
  volume,
  dense,    ///< A CIFTI dlabel.
  parcels,  ///< The parcels of a CIFTI ptseries, known by name alone.
};

/// Marks a voxel or grayordinate that belongs to no node.
inline constexpr std::int32_t no_node = -1;

/// Loaded once; any number of runs and threads may then share it.
struct Atlas {
  ImageHeader header;
  AtlasKind kind = AtlasKind::volume;
  std::string space;                 ///< Empty if unknown.
  std::vector<Node> nodes;           ///< By rising label.
  std::filesystem::path names_file;  ///< The table that named the nodes, if one did.
  /// For each voxel or grayordinate, an index into `nodes` or `no_node`.
  std::vector<std::int32_t> node_at;
  std::vector<BrainModel> models;  ///< Of a dlabel.
  Transform atlas_from_scan;
  std::string carried_to;  ///< The space that the transform leads to, if its name says.
  bool carried_by_templates =
      false;                    ///< Whether the transform is a fit of the two spaces' templates.
  bool space_is_given = false;  ///< By the options, which vouches for it.
};

/// Reads a label volume, a CIFTI dlabel, or the parcels of a ptseries.
[[nodiscard]] Atlas load_atlas(const std::filesystem::path& file, const AtlasOptions& options = {});

/// Those of an atlas's rising `labels` that `selection` picks; see AtlasOptions::nodes.
[[nodiscard]] std::vector<long> select_labels(const std::vector<long>& labels,
                                              const std::string& selection,
                                              const std::filesystem::path& atlas_file);

/// The template space that a file's name states, by a BIDS entity or a well-known name. Often
/// empty.
[[nodiscard]] std::string space_in_name(const std::filesystem::path& file);

/// Throws an InputError that names `scan` if its space and the atlas's are known and differ.
/// Returns whether both are known.
bool check_spaces(const Atlas& atlas, const std::string& scan_space,
                  const std::filesystem::path& scan);

/// An atlas on a scan's grid.
struct PlacedAtlas {
  std::vector<std::int32_t> node_at;
  /// Each node's size in scan voxels, with those that would lie outside the field of view.
  arma::vec sizes;
};

/// Gives each voxel of `grid` the node of the nearest atlas voxel, by world coordinates.
[[nodiscard]] PlacedAtlas place_atlas(const Atlas& atlas, const Grid& grid);

[[nodiscard]] bool has_networks(const Atlas& atlas);

}  // namespace numerus::imaging
