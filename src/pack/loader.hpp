#pragma once

#include <optional>

#include "archive/formats.hpp"
#include "pack/source_file.hpp"
#include "python/bytecode.hpp"
#include "python/compiler.hpp"

namespace envpack::packing {

/// An entry as it goes into the archive.
struct Loaded {
  archive::Header header;
  std::string data;
  bool rewritten = false;
  std::vector<archive::AnchorSpan> anchors;
  std::vector<Finding> findings;
};

/// Reads and relocates entries that are small enough to hold whole. Any thread may call it.
class Loader {
 public:
  Loader(const Rewriting& rewriting, python::Compiler& compiler)
      : rewriting_(rewriting), compiler_(compiler) {}

  /// Whether an entry is for this class, and not for LargeFile.
  static bool can_hold(const Entry& entry);

  /// Nothing for bytecode that is stale or has no source, unless it could be compiled anew.
  std::optional<Loaded> load(const Entry& entry) const;

 private:
  Loaded load_file(const Entry& entry) const;
  std::optional<Loaded> load_bytecode(const Entry& entry, const python::BytecodeName& name) const;

  const Rewriting& rewriting_;
  python::Compiler& compiler_;
};

}  // namespace envpack::packing
