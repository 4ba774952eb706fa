#pragma once

#include "archive/manifest.hpp"
#include "base/tree.hpp"
#include "conda/record.hpp"
#include "python/venv.hpp"

namespace envpack::source {

enum class Kind : std::uint8_t {
  conda,
  venv,
  python,  ///< A plain installation, as `make install` leaves it.
};

std::string_view to_string(Kind kind);

/// What packing may do for an environment. One from a stranger's archive gets less.
struct Permissions {
  /// Take files that its links and editable installs name elsewhere on this machine.
  bool read_outside = true;
  bool run_scripts = true;
  bool run_python = true;
};

/// An environment as it is on disk. Nothing changes it once scan() has made it.
struct Installation {
  Kind kind;
  Tree tree;  ///< Its root has links resolved. An entry's `package` is an index in `records`.
  /// Every path by which its files may name the root.
  std::vector<std::string> build_prefixes;
  std::vector<conda::Record> records;
  std::vector<std::string> missing;  ///< Files that the records list, and that are not on disk.
  std::optional<archive::Manifest> earlier_pack;  ///< If it was unpacked from envpack's archive.
  std::optional<python::Venv> venv;
  /// The installation whose Python is packed, where that relies on the system's libraries and data:
  /// a venv's base, or a plain installation itself.
  std::optional<python::Base> base;
  Permissions may;
};

}  // namespace envpack::source
