#pragma once

// Named tensors in the form of torch.save(dict).

#include <filesystem>

#include "nets/tensors.hpp"

namespace numerus::nets {

/// How a file of tensors holds text.
[[nodiscard]] Tensor text_tensor(const std::string& text);

/// The tensors of a safetensors file or of any dict that PyTorch saved, on the CPU. Throws
/// InputError, with the line of Python that saves such a dict, if the file holds anything else.
[[nodiscard]] NamedTensors read_tensors(const std::filesystem::path& file);

/// Writes a file of our own, whole or not at all, with its format's version.
void save_state(const std::filesystem::path& file, const NamedTensors& state);

/// A file of save_state(). Throws InputError if it is damaged, or newer than this program.
[[nodiscard]] NamedTensors read_state(const std::filesystem::path& file);

/// Copies what was `stored` in `file` into the tensors of `state`. Throws InputError, and changes
/// nothing, if one is missing or has another shape.
void copy_state(const std::filesystem::path& file, const NamedTensors& stored,
                const NamedTensors& state);

/// read_state(), then copy_state().
void load_state(const std::filesystem::path& file, const NamedTensors& state);

}  // namespace numerus::nets
