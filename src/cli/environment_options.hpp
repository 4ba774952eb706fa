#pragma once

#include "cli/command.hpp"
#include "envpack/pack.hpp"

namespace envpack::cli {

/// The options that say what to pack, which `pack`, `submit` and `flags` share.
struct EnvironmentArguments {
  /// Under the heading of the command's own options.
  void declare_source(const OptionGroup& group);
  void declare_content(const OptionGroup& group);
  void declare_archive(const OptionGroup& group);
  /// With those values that need parsing filled in. Throws UsageError if one is not valid.
  PackOptions resolved() const;

  PackOptions options;
  std::string prefix;
  std::string from;
  std::string max_size;
  int threads = -1;
  bool ignore_missing_files = false;
  bool quiet = false;
  bool verbose = false;
};

}  // namespace envpack::cli
