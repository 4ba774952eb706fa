#pragma once

#include <memory>

#include "archive/manifest.hpp"
#include "base/tree.hpp"
#include "conda/record.hpp"
#include "envpack/progress.hpp"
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

struct Request {
  fs::path location;  ///< Absolute, with links kept.
  /// A venv is to run on the nodes' Python, so its base is not looked for.
  bool is_thin = false;
  Permissions for_archive{false, false, false};
  fs::path scratch_directory;
  unsigned threads = 1;
};

/// Something that an environment can be had from. Its files are on disk while this exists.
class Source {
 public:
  virtual ~Source() = default;
  /// Throws if it holds no environment.
  virtual Installation scan() const = 0;
};

/// Chooses the kind of source by what is at the location.
std::unique_ptr<Source> open(const Request& request, Progress& progress);

/// The absolute path, links kept, of the environment with this prefix or this name. With neither,
/// that of the active one, or else of the project around here. The prefix may also be a project's
/// folder, and `environment` one of pixi's there. Throws if there is none.
fs::path locate_environment(const fs::path& prefix, const std::string& name,
                            const std::string& environment = {});

// What the kinds of source share.

/// Lists the environment in `directory`, whose files name it by `build_prefixes`.
Installation scan(const fs::path& directory, std::vector<std::string> build_prefixes,
                  const Permissions& may, const Request& request);

/// The paths that an environment had when it was installed, or last packed and unpacked. They
/// differ from today's if it was moved, or reached through another link. Some may be empty.
std::vector<std::string> recorded_prefixes(const Installation& installation);

std::unique_ptr<Source> open_archive(const Request& request, Progress& progress);

}  // namespace envpack::source
