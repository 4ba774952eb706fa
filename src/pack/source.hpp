#pragma once

#include <optional>

#include "base/staged_directory.hpp"
#include "envpack/pack.hpp"
#include "scan/inventory.hpp"

namespace envpack {

/// The environment to pack: a directory, or someone's archive, which lies unpacked for as long as
/// this exists.
class Source {
 public:
  /// `options` has its defaults filled in.
  Inventory scan(const PackOptions& options, Progress& progress);

 private:
  std::optional<StagedDirectory> unpacked_;
};

}  // namespace envpack
