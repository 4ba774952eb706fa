#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace envpack::archive {

using Variables = std::map<std::string, std::string>;

/// What activating the environment does. Values hold the marks below for what only a node knows.
struct Activation {
  static constexpr std::string_view kRoot = "\1";
  static constexpr std::string_view kRootInUrl = "\2";
  static constexpr std::string_view kHome = "\3";
  /// The value that the same variable has on the node.
  static constexpr std::string_view kOutside = "\4";
  static constexpr std::string_view kMarks = "\1\2\3\4";

  /// The directories of PATH. The node's go where kOutside stands, or else last.
  std::vector<std::string> path;
  /// The values on a node that has not set them.
  Variables variables;
  /// The values on a node that has, where a script says what they are.
  Variables if_set;
  /// Paths that a bundled library has compiled in. Any value from outside wins.
  Variables defaults;
  /// Entries that are sourced on the node, because their results depend on it.
  std::vector<std::string> scripts;

  /// What one of `variables` becomes on a node that has set it. Unless a script says otherwise, a
  /// search path is merged, a path into the environment replaces the node's, and any other yields.
  std::string value_if_set(const std::string& name) const;
  /// Sorted. Without those that only the scripts set.
  std::vector<std::string> names() const;
};

/// Variables that list directories, with colons between them. Spaces separate the names.
inline constexpr std::string_view kSearchPaths =
    "ACLOCAL_PATH CLASSPATH CMAKE_PREFIX_PATH CPATH CPLUS_INCLUDE_PATH C_INCLUDE_PATH "
    "GI_TYPELIB_PATH GST_PLUGIN_PATH HDF5_PLUGIN_PATH INFOPATH JUPYTER_PATH LD_LIBRARY_PATH "
    "LD_PRELOAD LIBRARY_PATH MANPATH NODE_PATH PATH PERL5LIB PKG_CONFIG_PATH PYTHONPATH "
    "QT_PLUGIN_PATH RUBYLIB R_LIBS XDG_CONFIG_DIRS XDG_DATA_DIRS";

/// Whether a shell can export it.
bool is_variable_name(std::string_view name);

}  // namespace envpack::archive
