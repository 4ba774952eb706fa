#pragma once

#include <functional>
#include <string>
#include <vector>

#include "archive/manifest.hpp"
#include "base/patch.hpp"
#include "envpack/finding.hpp"
#include "python/version.hpp"
#include "relocate/prefix_matcher.hpp"

namespace envpack::relocate {

/// What the build prefix is to become. The same for all files of an archive.
struct Relocation {
  enum class Mode {
    /// A relative form wherever the file's format has one, and the anchor elsewhere.
    anchor,
    /// The same with a destination for the anchor: one that is relative, or has a space.
    mixed,
    /// The destination everywhere, as if the environment had been installed there.
    ordinary,
  };

  PrefixMatcher prefixes;
  Mode mode = Mode::anchor;
  std::string replacement;  ///< The anchor or the destination.
  std::optional<python::Version> python;
  /// Whether a path leads to something in the archive.
  std::function<bool(std::string_view path)> has_entry = [](std::string_view) { return false; };
};

/// What a rewriter must know about a file, apart from its bytes.
struct FileTraits {
  std::string_view path;
  bool executable = false;
  /// The length of the placeholder that conda replaced in this file. 0 if it replaced none.
  std::size_t placeholder_length = 0;
  /// Whether the bytes are those that the package shipped, which cannot mean this environment.
  std::function<bool()> is_original = [] { return false; };

  bool conda_relocated() const { return placeholder_length > 0; }
};

struct Rewrite {
  std::vector<Patch> patches;
  std::vector<archive::AnchorSpan> anchors;
  std::vector<Finding> findings;
};

/// bin, sbin and libexec, where an ELF program or a script is meant to be run.
bool is_in_program_directory(std::string_view path);

}  // namespace envpack::relocate
