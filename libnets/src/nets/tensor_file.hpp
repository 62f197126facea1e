#pragma once

// Named tensors in the form of torch.save(dict), which PyTorch reads and writes too.

#include <filesystem>

#include "nets/tensors.hpp"

namespace numerus::nets {

/// The tensors of any dict that PyTorch saved, on the CPU. Throws InputError, with the line of
/// Python that saves a model in this form, if the file holds anything else.
[[nodiscard]] NamedTensors read_tensors(const std::filesystem::path& file);

/// Writes a file of our own, whole or not at all, with its format's version.
void save_state(const std::filesystem::path& file, const NamedTensors& state);

/// Copies a file of save_state() into the tensors of `state`. Throws InputError, and changes
/// nothing, if its version is newer than this program or a name or shape differs.
void load_state(const std::filesystem::path& file, const NamedTensors& state);

}  // namespace numerus::nets
