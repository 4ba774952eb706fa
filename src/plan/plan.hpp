#pragma once

#include <set>

#include "base/process.hpp"
#include "elf/edit.hpp"
#include "elf/platform.hpp"
#include "envpack/pack.hpp"
#include "python/layout.hpp"
#include "relocate/relocation.hpp"
#include "source/source.hpp"

namespace envpack::plan {

/// Whether editable packages go into an archive of their own.
enum class Split : std::uint8_t { never, if_there_are_any, always };

struct Options {
  std::vector<Filter> filters;
  std::vector<std::string> exclude_packages;
  std::vector<std::string> only_packages;
  bool prune = false;
  bool slim = false;
  bool keep_debug = false;
  bool compile = true;
  std::vector<std::string> include_variables;
  std::vector<std::string> exclude_variables;
  bool embed_editables = true;
  bool copy_links = false;
  Split split = Split::never;
  std::string python_prefix;  ///< Of the nodes' Python, for a thin venv.
  std::string alias;
  std::string destination;
  std::optional<ParcelOptions> parcel;
  fs::path output;
  unsigned threads = 1;
  fs::path native_python;  ///< Writes the bytecode in place of one for another CPU.
};

/// The Python that the archive will run. All empty if it has none.
struct Python : python::Layout {
  std::string executable;  ///< What the interpreter's name leads to, such as "bin/python3.11".
  /// A thin venv has only a link to the executable, and no standard library.
  bool is_on_node = false;
  /// Starts it on this machine. No arguments if that is not allowed.
  Command command;

  std::string site_packages() const { return stdlib + "/site-packages"; }
};

/// All that it takes to pack a base's project, without looking at the rest of the environment.
struct ProjectSource {
  fs::path root;
  std::vector<std::string> build_prefixes;
  Python python;
  std::string platform;
  std::vector<std::string> paths;  ///< Of the environment's files that lead to the project.
  std::map<std::string, elf::SearchPath, std::less<>> search_paths;
  std::vector<std::string> dropped_packages;
};

/// What will be written: every decision that can be made without reading all of the files.
struct Plan {
  source::Kind kind;
  Tree tree;  ///< An entry's `package` is an index in `packages`.
  relocate::PrefixMatcher build_prefixes;
  std::vector<conda::Record> records;
  std::vector<Package> packages;
  std::optional<elf::Platform> platform;
  Python python;
  archive::Activation activation;
  std::set<std::string> script_variables;  ///< Those that the node's scripts are seen to set.
  std::vector<std::string> unmet;          ///< See archive::Manifest.
  bool has_editables = false;
  std::set<std::string> editable_paths;  ///< See ProjectSource::paths.
  archive::Part part = archive::Part::whole;
  std::string kept_base_id;  ///< Of a base that is repaired, so that its projects still fit.
  std::optional<ProjectSource> project;  ///< Of a base.
  std::set<std::string> project_packages;
  std::set<std::string> project_files;  ///< On disk.
  /// Of a project: a digest of all in it that its base, or a rule, could depend on.
  std::string outline;
  int anchor = 0;  ///< 0 if there is a destination instead.
  std::string destination;
  std::string runtime;  ///< The path of libenvpack.so. Empty if there is none.
  std::map<std::string, elf::SearchPath, std::less<>> search_paths;  ///< New ones, by entry.

  // For the report.
  std::vector<Bundled> bundled;
  std::vector<Saving> savings;  ///< Without that of debug sections, which only reading tells.
  std::vector<Finding> findings;

  /// Whether a conda package owns it.
  bool is_from_conda(const Entry& entry) const {
    return entry.package >= 0 && static_cast<std::size_t>(entry.package) < packages.size() &&
           packages[entry.package].manager == "conda";
  }
  Environment environment() const;
  /// It refers to this plan.
  relocate::Relocation relocation() const;
};

Plan make_plan(const source::Installation& installed, const Options& options, Progress& progress);
/// For the archive that goes with the base of that id.
Plan make_project_plan(const ProjectSource& source, const std::string& base_id,
                       const Options& options);

}  // namespace envpack::plan
