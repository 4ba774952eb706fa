#pragma once

#include "plan/selection.hpp"

namespace envpack::plan {

/// What the two halves of bundle_system_files() work with.
struct Bundling {
  Plan& plan;
  const fs::path& base_prefix;
  const Selection& selection;
  unsigned threads;
};

/// Adds, as lib/SONAME, each shared library that the interpreter and these entries load from
/// outside the tree, and notes which files need a new RPATH to find them there.
void bundle_libraries(const Bundling& bundling, std::span<const Entry> users);

}  // namespace envpack::plan
