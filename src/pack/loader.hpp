#pragma once

#include <optional>

#include "pack/compiler.hpp"
#include "pack/plan.hpp"

namespace envpack {

/// An entry as it goes into the archive.
struct Loaded {
  Header header;
  std::string data;
  bool rewritten = false;
  std::vector<AnchorSpan> anchors;
  std::vector<Finding> findings;
};

/// Reads and relocates entries that are small enough to hold whole. Any thread may call it.
class Loader {
 public:
  Loader(const Plan& plan, Compiler& compiler) : plan_(plan), compiler_(compiler) {}

  /// Whether an entry is for this class, and not for LargeFile.
  static bool can_hold(const Entry& entry);

  /// Nothing for bytecode that is better left out.
  std::optional<Loaded> load(const Entry& entry) const;

 private:
  Loaded load_file(const Entry& entry) const;
  std::optional<Loaded> load_bytecode(const Entry& entry, const struct BytecodeName& name) const;

  const Plan& plan_;
  Compiler& compiler_;
};

}  // namespace envpack
