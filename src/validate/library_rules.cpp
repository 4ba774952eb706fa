// Follows the dynamic loader inside the archive, and sums up what is left for the node to offer.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <unordered_set>

#include "base/release_number.hpp"
#include "base/text.hpp"
#include "elf/libraries.hpp"
#include "validate/rules.hpp"

namespace envpack::validation {
namespace {

using enum Severity;

constexpr CodeInfo kLibraryCodes[] = {
    {Code::glibc_too_old, "glibc-too-old", error,
     "A file needs a newer C library than the nodes have.", "version `GLIBC_X.Y' not found",
     "build on a system no newer than the nodes, or use conda with CONDA_OVERRIDE_GLIBC set to "
     "their version"},
    {Code::glibcxx_too_old, "glibcxx-too-old", warning,
     "A file needs a newer C++ library than the one that it will load.",
     "version `GLIBCXX_3.4.N' not found",
     "install a newer libstdcxx in the environment, or build on a system no newer than the nodes"},
    {Code::missing_library, "missing-library", warning,
     "A file needs a shared library that it cannot find in the archive, and that nodes do not "
     "usually have.",
     "cannot open shared object file: No such file or directory",
     "install the library in the environment, and pack that with envpack; if every node has it, "
     "--ignore missing-library"},
};

/// The oldest libstdc++ among the distributions with at least this glibc.
std::string_view glibcxx_beside(const ReleaseNumber& glibc) {
  std::string_view version = "3.4.13";
  for (const auto& [since, glibcxx] : {std::pair{"2.17", "3.4.19"},
                                       {"2.24", "3.4.22"},
                                       {"2.26", "3.4.24"},
                                       {"2.27", "3.4.25"},
                                       {"2.31", "3.4.28"},
                                       {"2.34", "3.4.29"},
                                       {"2.35", "3.4.30"},
                                       {"2.39", "3.4.33"}}) {
    if (ReleaseNumber::of(since) <= glibc) version = glibcxx;
  }
  return version;
}

std::string newest_version(const elf::Info& elf, std::string_view family) {
  std::string_view newest;
  for (const elf::VersionNeed& need : elf.version_needs) {
    if (!need.version.starts_with(family) ||
        (family == "GLIBC_" && !elf::is_node_library(need.library)))
      continue;
    std::string_view version = std::string_view(need.version).substr(family.size());
    if (version == "ABI_DT_RELR") version = "2.36";
    if (ReleaseNumber::of(version) > ReleaseNumber::of(newest)) newest = version;
  }
  return std::string(newest);
}

class LibraryCheck {
 public:
  explicit LibraryCheck(RuleContext& context)
      : context_(context), tree_(context.tree), requirements_(context.result.requirements) {
    for (const Node& node : tree_.nodes()) {
      if (contains(name_of(node.path), ".so") && tree_.follow(node.path) != nullptr)
        names_in_archive_.insert(name_of(node.path));
      if (!content_of(node).record) continue;
      for (const conda::Record::Path& listed : content_of(node).record->paths) {
        conda_paths_.insert(listed.path);
        conda_names_.insert(name_of(listed.path));
      }
    }
  }

  void run() {
    if (context_.executable != nullptr) check(*context_.executable, {}, true);
    for (const Node& node : tree_.nodes()) {
      if (!elf::is_in_sysroot(node.path)) check(node, interpreter_directories_, false);
    }
    requirements_.libraries.assign(from_node_.begin(), from_node_.end());
  }

 private:
  using Directories = std::vector<std::string>;

  Directories directories_of(const Node& node, const elf::Info& elf) const {
    Directories directories;
    if (!elf.search_path) return directories;
    for (const std::string_view element : split(elf.search_path->text, ':')) {
      const auto expanded = elf::with_origin(element, parent_of(node.path));
      const Resolution resolution =
          expanded ? tree_.resolve(*expanded) : Resolution{Resolution::Outcome::outside};
      if (resolution.outcome == Resolution::Outcome::inside && directories.size() < 64)
        directories.push_back(resolution.path);
    }
    return directories;
  }

  /// Its path, links not yet followed. Empty if the loader would not find it in the archive.
  std::string locate(const std::string& name, const Node& user,
                     const Directories& directories) const {
    if (const auto path = elf::with_origin(name, parent_of(user.path)))
      return tree_.follow(*path) != nullptr ? *path : "";
    for (const std::string& directory : directories) {
      std::string path = join_path(directory, name);
      if (tree_.follow(path) != nullptr) return path;
    }
    return {};
  }

  bool is_for_this_platform(const Node& node) {
    const ContentFacts& content = content_of(node);
    const std::string platform =
        content.elf ? content.elf->platform.name() : std::string(content.foreign_system);
    if (platform.empty()) return false;
    if (content.elf && platform == requirements_.platform) return true;
    // Packages carry helpers for many systems, but an extension module has only one use.
    const std::string_view name = name_of(node.path);
    if ((contains(name, ".cpython-") || contains(name, ".abi3.")) &&
        requirements_.platform.starts_with("linux") && !contains(node.path, "/_vendored/")) {
      context_.report({Code::wrong_platform, std::string(node.path), "made for " + platform,
                       warning, "ImportError"});
    }
    return false;
  }

  void check(const Node& node, const Directories& inherited, bool at_start) {
    if (node.entry == nullptr || !facts_of(node).content || !checked_.insert(&node).second ||
        !is_for_this_platform(node))
      return;
    const elf::Info& elf = *content_of(node).elf;
    Directories directories = directories_of(node, elf);
    Directories passed_on = inherited;
    if (!elf.is_runpath) {
      directories.insert(directories.end(), inherited.begin(), inherited.end());
      passed_on = directories;
    }
    if (&node == context_.executable) interpreter_directories_ = passed_on;
    const Severity severity = at_start ? error : warning;
    check_glibc(node, elf, severity);

    std::vector<std::string_view> missing;
    for (const elf::String& needed : elf.needed) {
      const std::string& name = needed.text;
      if (elf::is_node_library(name_of(name))) continue;
      const std::string path = locate(name, node, directories);
      if (name == "libstdc++.so.6") check_glibcxx(node, elf, path, severity);
      if (!path.empty() && at_start && checked_.size() < 1000) {
        tree_.resolve(path, [&](const Node& step) { context_.needed_to_start.insert(&step); });
        check(*tree_.follow(path), passed_on, true);
      }
      // A package may load its own copy first, from a place that only its code knows.
      if (!path.empty() || (!at_start && names_in_archive_.contains(name))) continue;
      if (elf::is_usual_on_nodes(name)) {
        from_node_.insert(name);
      } else {
        missing.push_back(name);
      }
    }
    if (missing.empty()) return;
    // Conda packages ship modules for optional libraries, which were then never installed.
    const bool optional = !at_start && conda_paths_.contains(tree_.in_root(node.path)) &&
                          std::ranges::none_of(missing, [&](std::string_view name) {
                            return conda_names_.contains(name);
                          });
    if (!optional)
      context_.report({Code::missing_library, std::string(node.path),
                       fmt::format("needs {}", fmt::join(missing, ", ")), severity});
  }

  static void raise_floor(const std::string& version, const Node& node, std::string& floor,
                          std::string& file) {
    if (ReleaseNumber::of(version) <= ReleaseNumber::of(floor)) return;
    floor = version;
    file = node.path;
  }

  void check_glibc(const Node& node, const elf::Info& elf, Severity severity) {
    const std::string version = newest_version(elf, "GLIBC_");
    raise_floor(version, node, requirements_.glibc, requirements_.glibc_file);
    const auto& offered = context_.job.cluster.glibc;
    if (offered && ReleaseNumber::of(version) > *offered) {
      context_.report({Code::glibc_too_old, std::string(node.path), "needs " + version, severity,
                       fmt::format("version `GLIBC_{}' not found", version)});
    }
  }

  void check_glibcxx(const Node& node, const elf::Info& elf, const std::string& library,
                     Severity severity) {
    constexpr std::string_view kVersioned =
        "libstdc++.so.6.0.";  // Its last number is that of GLIBCXX_3.4.N.
    const std::string version = newest_version(elf, "GLIBCXX_");
    const auto& glibc = context_.job.cluster.glibc;
    std::string offered;
    if (library.empty()) {
      raise_floor(version, node, requirements_.glibcxx, requirements_.glibcxx_file);
      if (glibc) offered = glibcxx_beside(*glibc);
    } else if (const std::string_view name = name_of(tree_.follow(library)->path);
               name.starts_with(kVersioned)) {
      offered = fmt::format("3.4.{}", name.substr(kVersioned.size()));
    }
    if (offered.empty() || ReleaseNumber::of(version) <= ReleaseNumber::of(offered)) return;
    context_.report({Code::glibcxx_too_old, std::string(node.path),
                     fmt::format("needs {}; {} has {}", version,
                                 library.empty() ? "such a node usually" : library, offered),
                     library.empty() ? warning : severity,
                     fmt::format("version `GLIBCXX_{}' not found", version)});
  }

  RuleContext& context_;
  const Contents& tree_;
  Requirements& requirements_;
  std::unordered_set<std::string_view> names_in_archive_;
  std::unordered_set<std::string_view> conda_paths_;
  std::unordered_set<std::string_view> conda_names_;
  std::unordered_set<const Node*> checked_;
  Directories interpreter_directories_;
  std::set<std::string> from_node_;
};

void check_libraries(RuleContext& context) {
  LibraryCheck(context).run();
  const std::string& platform = context.result.requirements.platform;
  const auto& wanted = context.job.cluster.platform;
  if (wanted && platform.starts_with("linux-") && platform != wanted->name()) {
    context.report({Code::wrong_platform, context.started,
                    fmt::format("made for {}, not {}", platform.substr(6), wanted->cpu())});
  }
}

}  // namespace

const RuleSet kLibraryRules{kLibraryCodes, check_libraries};

}  // namespace envpack::validation
