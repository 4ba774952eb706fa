#pragma once

#include "base/tree.hpp"
#include "python/version.hpp"

namespace envpack::python {

/// Where an environment's Python is. Paths start from the environment's root.
struct Layout {
  std::string interpreter;  ///< The name to start it by, such as "bin/python". Empty if none.
  std::optional<Version> version;  ///< Of the interpreter.
  std::string stdlib;              ///< Such as "lib/python3.11". Empty if nothing tells.
};

/// What find_layout() asks of a tree, whether that is on disk or in an archive.
struct Listing {
  std::function<std::vector<std::string>(std::string_view directory)> names_in;
  std::function<bool(std::string_view path)> has;
  LinkTarget link_target = [](std::string_view) { return nullptr; };
};

Layout find_layout(const Listing& listing);
Layout find_layout(const Tree& tree);

/// Python's record of its own build, in which every path into the prefix is meant as one.
bool is_sysconfig_data(std::string_view path);
/// The prefix that this record names, which is where Python was installed. Empty if none.
std::string prefix_in_sysconfig_data(std::string_view text);

}  // namespace envpack::python
