#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "envpack/environment.hpp"

namespace envpack {

/// One file of conda-meta, as written by conda, mamba, micromamba or pixi.
struct CondaRecord {
  struct Path {
    std::string path;
    std::uint16_t placeholder_length = 0;  ///< 0 unless the installer wrote the prefix into it.
    std::uint64_t original_hash = 0;
  };

  Package package;
  std::vector<std::string> depends;  ///< Names only.
  std::vector<Path> paths;
};

/// Throws, naming `file_name`, if the text is not a JSON object.
CondaRecord parse_conda_record(std::string_view text, std::string_view file_name);

/// Whether a path of the environment is such a record.
bool is_conda_record(std::string_view path);

}  // namespace envpack
