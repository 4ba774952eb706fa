#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "envpack/environment.hpp"

namespace simdjson::dom {
class object;
}

namespace envpack::conda {

/// One file of conda-meta, as written by conda, mamba, micromamba or pixi.
struct Record {
  struct Path {
    std::string path;
    std::uint16_t placeholder_length = 0;  ///< 0 unless the installer wrote the prefix into it.
    std::uint64_t original_hash = 0;
    std::uint64_t installed_hash = 0;  ///< Once the prefix was written into it.
  };

  std::string path;  ///< Such as "conda-meta/zlib-1.3-0.json".
  Package package;
  std::vector<std::string> depends;  ///< Names only.
  std::vector<Path> paths;
};

/// Throws, naming `file_name`, if the text is not a JSON object.
Record parse_record(std::string_view text, std::string_view file_name);

/// All of an environment's, in order of file name. `also` may take more from each while it is
/// parsed, and is called from several threads.
std::vector<Record> read_records(
    const fs::path& prefix, unsigned threads,
    const std::function<void(const Record&, const simdjson::dom::object&)>& also = {});

/// The names in a record's `depends` that are not among the packages. conda's solver supplies the
/// virtual ones, and adds pip to Python's without Python needing it.
std::vector<std::string> unmet_dependencies(const Record& record,
                                            const std::vector<Package>& packages);

/// Whether the command that created an environment, which its conda-meta/history gives, names this
/// directory by path or by name.
bool was_created_as(std::string_view history, std::string_view prefix);

/// Whether a path of the environment is such a record.
bool is_record(std::string_view path);

}  // namespace envpack::conda
