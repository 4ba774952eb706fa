#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/release_number.hpp"
#include "elf/platform.hpp"

// From a file that describes an environment to an installed one. envpack solves nothing: it runs
// the installer that owns the file.
namespace envpack::install {

struct Request {
  fs::path file;            ///< Absolute.
  std::string environment;  ///< One of pixi's, or a member of uv's workspace.
  std::vector<std::string> groups;
  std::vector<std::string> extras;
  elf::Platform platform = elf::Platform::host();
  std::optional<ReleaseNumber> glibc;
  std::string python;  ///< Such as "3.11", for a file that leaves it open.

  /// As conda spells it.
  std::string subdir() const { return platform.cpu() == "x86_64" ? "linux-64" : platform.name(); }
  /// Whether what this machine would choose for itself may not run on the nodes.
  bool is_for_other_nodes() const;
};

enum class Kind : std::uint8_t {
  environment_yml,
  explicit_list,
  conda_lock,
  pixi_lock,
  requirements,
  pylock,
  uv_lock
};

/// What can be known of an environment without installing it.
struct Description {
  Request request;
  Kind kind = Kind::requirements;
  fs::path directory;  ///< The paths in it start from here.
  /// The files that decide what is installed, and the folders of the packages that are built.
  std::vector<fs::path> files;
  std::set<fs::path> projects;

  std::string unpinned;  ///< The first package that may be of any version. Empty if there is none.
  /// Of a file that may leave out what its packages need: the names that it does pin.
  std::optional<std::set<std::string>> pinned;

  /// For the kinds that have both: a file for conda alone, and a requirements file of the rest.
  std::string for_conda;
  std::string for_pip;
  std::vector<std::string> pip_names;  ///< Of pixi's lock, with its `channels`.
  std::vector<std::string> channels;
};

/// Throws if the file is of no known kind, or does not have what is asked for.
Description describe(const Request& request);

/// Whether a file's name is that of such a file, and not of an archive.
bool is_description_name(std::string_view name);

/// A digest of the request, its files and its projects' sources, which is the same on any machine.
std::string digest_of(const Description& description);

// What the readers share.

/// With plain line ends and no byte order mark.
std::string read_text(const fs::path& file);
/// Takes note of the lines of a requirements file that lies in `folder`.
void read_requirements(std::string_view text, const fs::path& folder, Description& description,
                       int depth = 0);
/// A package that is built from a folder, or a wheel on this machine.
void add_local_package(std::string_view path, Description& description);
void read_yaml(std::string_view text, Description& description);

}  // namespace envpack::install
