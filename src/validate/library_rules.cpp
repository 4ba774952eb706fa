// Follows the dynamic loader inside the archive, and sums up what is left for the node to offer.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "base/libraries.hpp"
#include "base/release_number.hpp"
#include "base/text.hpp"
#include "validate/judgement.hpp"

namespace envpack {
namespace {

/// Those that manylinux wheels and conda packages may take from the system.
bool is_usual_on_nodes(std::string_view name) {
  return is_one_of(name, {"libgcc_s.so.1", "libstdc++.so.6", "libatomic.so.1", "libz.so.1",
                          "libexpat.so.1", "libcrypt.so.1", "libX11.so.6", "libXext.so.6",
                          "libXrender.so.1", "libICE.so.6", "libSM.so.6", "libGL.so.1",
                          "libglib-2.0.so.0", "libgobject-2.0.so.0", "libgthread-2.0.so.0"});
}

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

std::string newest_version(const Elf& elf, std::string_view family) {
  std::string_view newest;
  for (const VersionNeed& need : elf.version_needs) {
    if (!need.version.starts_with(family) || (family == "GLIBC_" && !is_node_library(need.library)))
      continue;
    std::string_view version = std::string_view(need.version).substr(family.size());
    if (version == "ABI_DT_RELR") version = "2.36";
    if (ReleaseNumber::of(version) > ReleaseNumber::of(newest)) newest = version;
  }
  return std::string(newest);
}

class LibraryCheck {
 public:
  explicit LibraryCheck(Judgement& judgement)
      : judgement_(judgement),
        landed_(judgement.landed),
        requirements_(judgement.result.requirements) {
    for (const Landed::Node& node : landed_.nodes()) {
      if (contains(name_of(node.path), ".so") && landed_.follow(node.path) != nullptr)
        names_in_archive_.insert(name_of(node.path));
      if (!node.content().record) continue;
      for (const CondaRecord::Path& listed : node.content().record->paths) {
        conda_paths_.insert(listed.path);
        conda_names_.insert(name_of(listed.path));
      }
    }
  }

  void run() {
    if (judgement_.executable != nullptr) check(*judgement_.executable, {}, true);
    for (const Landed::Node& node : landed_.nodes()) {
      // A compiler's sysroot is linked against, never loaded.
      if (!contains(node.path, "/sysroot/")) check(node, interpreter_directories_, false);
    }
    requirements_.libraries.assign(from_node_.begin(), from_node_.end());
  }

 private:
  using Directories = std::vector<std::string>;

  Directories directories_of(const Landed::Node& node, const Elf& elf) const {
    Directories directories;
    if (!elf.search_path) return directories;
    for (const std::string_view element : split(elf.search_path->text, ':')) {
      const auto expanded = with_origin(element, parent_of(node.path));
      const Resolution resolution =
          expanded ? landed_.resolve(*expanded) : Resolution{Resolution::Outcome::outside};
      if (resolution.outcome == Resolution::Outcome::inside && directories.size() < 64)
        directories.push_back(resolution.path);
    }
    return directories;
  }

  /// Its path, links not yet followed. Empty if the loader would not find it in the archive.
  std::string locate(const std::string& name, const Landed::Node& user,
                     const Directories& directories) const {
    if (const auto path = with_origin(name, parent_of(user.path)))
      return landed_.follow(*path) != nullptr ? *path : "";
    for (const std::string& directory : directories) {
      std::string path = join_path(directory, name);
      if (landed_.follow(path) != nullptr) return path;
    }
    return {};
  }

  bool is_for_this_platform(const Landed::Node& node) {
    const ContentFacts& content = node.content();
    const std::string platform =
        content.elf ? "linux-" + content.elf->architecture : std::string(content.foreign_system);
    if (platform.empty()) return false;
    if (content.elf && platform == requirements_.platform) return true;
    // Packages carry helpers for many systems, but an extension module has only one use.
    const std::string_view name = name_of(node.path);
    if ((contains(name, ".cpython-") || contains(name, ".abi3.")) &&
        requirements_.platform.starts_with("linux") && !contains(node.path, "/_vendored/")) {
      judgement_.report({Code::wrong_platform, std::string(node.path), "made for " + platform,
                         Severity::warning, "ImportError"});
    }
    return false;
  }

  void check(const Landed::Node& node, const Directories& inherited, bool at_start) {
    if (node.entry == nullptr || !node.entry->content || !checked_.insert(&node).second ||
        !is_for_this_platform(node))
      return;
    const Elf& elf = *node.content().elf;
    Directories directories = directories_of(node, elf);
    Directories passed_on = inherited;
    if (!elf.is_runpath) {
      directories.insert(directories.end(), inherited.begin(), inherited.end());
      passed_on = directories;
    }
    if (&node == judgement_.executable) interpreter_directories_ = passed_on;
    const Severity severity = at_start ? Severity::error : Severity::warning;
    check_glibc(node, elf, severity);

    std::vector<std::string_view> missing;
    for (const ElfString& needed : elf.needed) {
      const std::string& name = needed.text;
      if (is_node_library(name_of(name))) continue;
      const std::string path = locate(name, node, directories);
      if (name == "libstdc++.so.6") check_glibcxx(node, elf, path, severity);
      if (!path.empty() && at_start && checked_.size() < 1000) {
        landed_.resolve(
            path, [&](const Landed::Node& step) { judgement_.needed_to_start.insert(&step); });
        check(*landed_.follow(path), passed_on, true);
      }
      // A package may load its own copy first, from a place that only its code knows.
      if (!path.empty() || (!at_start && names_in_archive_.contains(name))) continue;
      if (is_usual_on_nodes(name)) {
        from_node_.insert(name);
      } else {
        missing.push_back(name);
      }
    }
    if (missing.empty()) return;
    // Conda packages ship modules for optional libraries, which were then never installed.
    const bool optional = !at_start && conda_paths_.contains(landed_.in_root(node.path)) &&
                          std::ranges::none_of(missing, [&](std::string_view name) {
                            return conda_names_.contains(name);
                          });
    if (!optional)
      judgement_.report({Code::missing_library, std::string(node.path),
                         fmt::format("needs {}", fmt::join(missing, ", ")), severity});
  }

  static void raise_floor(const std::string& version, const Landed::Node& node, std::string& floor,
                          std::string& file) {
    if (ReleaseNumber::of(version) <= ReleaseNumber::of(floor)) return;
    floor = version;
    file = node.path;
  }

  void check_glibc(const Landed::Node& node, const Elf& elf, Severity severity) {
    const std::string version = newest_version(elf, "GLIBC_");
    raise_floor(version, node, requirements_.glibc, requirements_.glibc_file);
    const std::string& offered = judgement_.options.cluster.glibc;
    if (!offered.empty() && ReleaseNumber::of(version) > ReleaseNumber::of(offered)) {
      judgement_.report({Code::glibc_too_old, std::string(node.path), "needs " + version, severity,
                         fmt::format("version `GLIBC_{}' not found", version)});
    }
  }

  void check_glibcxx(const Landed::Node& node, const Elf& elf, const std::string& library,
                     Severity severity) {
    constexpr std::string_view kVersioned =
        "libstdc++.so.6.0.";  // Its last number is that of GLIBCXX_3.4.N.
    const std::string version = newest_version(elf, "GLIBCXX_");
    const std::string& glibc = judgement_.options.cluster.glibc;
    std::string offered;
    if (library.empty()) {
      raise_floor(version, node, requirements_.glibcxx, requirements_.glibcxx_file);
      if (!glibc.empty()) offered = glibcxx_beside(ReleaseNumber::of(glibc));
    } else if (const std::string_view name = name_of(landed_.follow(library)->path);
               name.starts_with(kVersioned)) {
      offered = fmt::format("3.4.{}", name.substr(kVersioned.size()));
    }
    if (offered.empty() || ReleaseNumber::of(version) <= ReleaseNumber::of(offered)) return;
    judgement_.report({Code::glibcxx_too_old, std::string(node.path),
                       fmt::format("needs {}; {} has {}", version,
                                   library.empty() ? "such a node usually" : library, offered),
                       library.empty() ? Severity::warning : severity,
                       fmt::format("version `GLIBCXX_{}' not found", version)});
  }

  Judgement& judgement_;
  const Landed& landed_;
  Requirements& requirements_;
  std::unordered_set<std::string_view> names_in_archive_;
  std::unordered_set<std::string_view> conda_paths_;
  std::unordered_set<std::string_view> conda_names_;
  std::unordered_set<const Landed::Node*> checked_;
  Directories interpreter_directories_;
  std::set<std::string> from_node_;
};

}  // namespace

void check_libraries(Judgement& judgement) {
  LibraryCheck(judgement).run();
  const std::string& platform = judgement.result.requirements.platform;
  const std::string& architecture = judgement.options.cluster.architecture;
  if (!architecture.empty() && platform.starts_with("linux-") &&
      platform != "linux-" + architecture) {
    judgement.report({Code::wrong_platform, judgement.started,
                      fmt::format("made for {}, not {}", platform.substr(6), architecture)});
  }
}

}  // namespace envpack
