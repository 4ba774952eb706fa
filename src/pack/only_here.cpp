// validate cannot know whether a path outside an archive ever led anywhere. pack can look.
#include <boost/filesystem/operations.hpp>

#include "base/text.hpp"
#include "elf/libraries.hpp"
#include "pack/result.hpp"

namespace envpack::packing {
namespace {

bool link_works_only_here(const std::string& path, const std::string& source) {
  const auto target = real_path(source);
  if (!target) return false;
  const bool is_module = contains(path, "/site-packages/") &&
                         (ends_with_any(path, {".py", ".so"}) || is_file(*target / "__init__.py"));
  return is_module || !is_under_any(target->string(), {"/bin", "/dev", "/etc", "/lib", "/lib64",
                                                       "/proc", "/run", "/sbin", "/sys", "/usr"});
}

/// Only a venv has its libraries bundled.
bool loads_library_from_here(const std::string& source, const plan::Plan& plan) {
  const auto elf = elf::parse(fs::path(source));
  if (plan.kind != source::Kind::conda || !elf) return false;
  std::vector<fs::path> directories;
  const std::string path = (elf->search_path ? elf->search_path->text : "") + ":" +
                           environment_variable("LD_LIBRARY_PATH");
  for (const std::string_view directory : split(path, ':')) {
    if (directory.starts_with('/')) directories.emplace_back(std::string(directory));
  }
  const elf::LibraryFinder finder(elf->platform);
  return std::ranges::any_of(elf->needed, [&](const elf::String& needed) {
    return !elf::is_node_library(needed.text) && !elf::is_usual_on_nodes(needed.text) &&
           !real_path(plan.tree.root() / "lib" / needed.text) &&
           finder.find(needed.text, directories);
  });
}

bool works_only_here(const Finding& finding, const std::string& path, const plan::Plan& plan,
                     const plan::Plan* project, const Settings& settings) {
  const Entry* entry = plan.tree.find(path);
  if (path.empty() ||
      (entry != nullptr && entry->type == EntryType::file && plan.is_from_conda(*entry)))
    return false;
  if (entry == nullptr && project != nullptr) entry = project->tree.find(path);
  const std::string source = plan.tree.source_of(entry != nullptr ? *entry : Entry{path});
  const bool is_users_own = entry != nullptr && entry->package < 0 && entry->source.empty();
  switch (finding.code) {
    case Code::link_outside:
    case Code::link_not_copied:
      return link_works_only_here(path, source) &&
             !plan.build_prefixes.entry_named_by(real_path(source)->string());
    case Code::missing_library: return loads_library_from_here(source, plan);
    case Code::outside_pth:
      return settings.plan.embed_editables &&
             real_path(fs::absolute(finding.detail, fs::path(source).parent_path()));
    case Code::outside_shebang:
      return is_users_own && finding.detail.starts_with('/') && is_file(finding.detail);

    case Code::not_relocated:
      return is_users_own && !path.ends_with(".a") && plan.kind != source::Kind::python;
    default: return false;
  }
}

}  // namespace

void raise_what_works_only_here(std::vector<Finding>& findings, const plan::Plan& plan,
                                const plan::Plan* project, const Settings& settings) {
  const std::string& top = settings.output.arcroot;
  for (Finding& finding : findings) {
    const std::string path =
        finding.path.substr(!top.empty() && is_under(finding.path, top) ? top.size() + 1 : 0);
    if (finding.severity == Severity::warning &&
        works_only_here(finding, path, plan, project, settings))
      finding.severity = Severity::error;
  }
}

}  // namespace envpack::packing
