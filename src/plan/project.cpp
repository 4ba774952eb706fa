// A pair of archives: a base, and a project that holds its editable packages. The project's plan is
// made from a few of the environment's files, so that an edit needs no look at the rest.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "elf/libraries.hpp"
#include "plan/passes.hpp"
#include "relocate/metadata.hpp"
#include "runtime/embedded.hpp"

namespace envpack::plan {
namespace {

std::optional<elf::Info> native_file(const Entry& entry, const Tree& tree) {
  const bool may_be = entry.type == EntryType::file && !entry.content && entry.error_number == 0 &&
                      (entry.executable || contains(name_of(entry.path), ".so"));
  return may_be ? elf::parse(fs::path(tree.source_of(entry))) : std::nullopt;
}

/// $ORIGIN cannot lead from one archive into the other. The anchor does, and Python has it open.
std::optional<elf::SearchPath> search_path_into_base(const Entry& entry, const Plan& plan) {
  const auto elf = native_file(entry, plan.tree);
  const auto planned = plan.search_paths.find(entry.path);
  if (!elf || (planned == plan.search_paths.end() && !elf->search_path)) return std::nullopt;
  elf::SearchPath search = planned != plan.search_paths.end()
                               ? planned->second
                               : elf::SearchPath{elf->search_path->text, elf->is_runpath};
  std::vector<std::string> elements;
  for (const std::string_view element : split(search.directories, ':')) {
    const auto expanded = elf::with_origin(element, parent_of(entry.path));
    const auto path =
        expanded ? normalize_path(*expanded) : plan.build_prefixes.entry_named_by(element);
    const Entry* directory = path ? plan.tree.find(*path) : nullptr;
    const bool is_in_base =
        path && (!expanded || (directory != nullptr && !directory->is_editable));
    elements.push_back(is_in_base ? join_path(archive::anchor_path(plan.anchor), *path)
                                  : std::string(element));
  }
  search.directories = fmt::format("{}", fmt::join(elements, ":"));
  return elf->search_path && search.directories == elf->search_path->text ? std::nullopt
                                                                          : std::optional(search);
}

/// Erases the entries for which `is_gone` is true, and the directories that held only those.
void erase_with_parents(Tree& tree, const std::function<bool(const Entry&)>& is_gone,
                        std::string_view kept) {
  const auto is_gone_or_parent = [&](const Entry& entry) {
    return is_gone(entry) || entry.type == EntryType::directory;
  };
  tree.erase_if([&](const Entry& entry) {
    if (entry.type != EntryType::directory) return is_gone(entry);
    const auto below = tree.under(entry.path);
    return !is_under(std::string(kept) + "/x", entry.path) &&
           std::ranges::all_of(below, is_gone_or_parent) &&
           (is_gone(entry) || std::ranges::any_of(below, is_gone));
  });
}

std::string outline_of(const Plan& plan, const Selection& selection) {
  std::string text;
  for (const Entry& entry : plan.tree) {
    const bool is_metadata = contains(entry.path, "-info/") || entry.path.ends_with(".pth");
    if (entry.type == EntryType::directory || !selection.keeps(entry.path)) continue;
    if (!entry.is_editable || (is_metadata && name_of(entry.path) != "RECORD")) {
      text += fmt::format("{} {}\n", entry.path, Digest::of(plan.tree.read(entry.path)).hex());
    } else if (entry.type == EntryType::symlink || !is_ascii(entry.path)) {
      text += fmt::format("{} {} {}\n", entry.path, entry.link,
                          real_path(plan.tree.source_of(entry)).has_value());
    } else if (const auto elf = native_file(entry, plan.tree)) {
      text += fmt::format("{} {} {} {}", entry.path, elf->platform.name(), elf->is_runpath,
                          elf->search_path.value_or(elf::String()).text);
      for (const elf::String& needed : elf->needed) text += " " + needed.text;
      for (const elf::VersionNeed& need : elf->version_needs) text += " " + need.version;
    }
  }
  return Digest::of(text).hex();
}

void add_project_records(Plan& plan, const ProjectSource& source, const std::string& base_id,
                         const std::string& alias) {
  archive::Manifest manifest{
      {"project", source.platform, plan.python.version->text(), plan.packages},
      alias + std::string(archive::kProjectSuffix)};
  manifest.part = archive::Part::project;
  plan.tree.add(
      {Entry::generated(std::string(archive::kManifestPath), archive::format_manifest(manifest)),
       Entry::generated(std::string(archive::kBaseIdPath), base_id + "\n"),
       Entry::generated(".envpack/python", std::string(runtime::project_python_sh), true)});
}

}  // namespace

void keep_as_base(Plan& plan, const archive::Manifest& manifest, const Options& options) {
  plan.part = archive::Part::base;
  plan.kept_base_id = trim(plan.tree.read(archive::kBaseIdPath));
  if (manifest.part != plan.part || plan.kept_base_id.empty() || options.split != Split::never ||
      !options.destination.empty()) {
    throw Error("cannot pack one half of a pair in that way", "the other half would no longer fit",
                "pack the environment itself again");
  }
}

std::string split_off_project(Plan& plan, const source::Installation& installed,
                              const Selection& selection) {
  if (!plan.python.version)
    throw Error("cannot write a project's archive", "the environment has no Python",
                "leave out --project-output");
  ProjectSource project{plan.tree.root(),
                        installed.build_prefixes,
                        plan.python,
                        plan.environment().platform,
                        {plan.editable_paths.begin(), plan.editable_paths.end()}};
  project.dropped_packages.assign(selection.dropped_packages().begin(),
                                  selection.dropped_packages().end());
  for (const Entry& entry : plan.tree) {
    if (!entry.is_editable) continue;
    if (!is_under(plan.tree.source_of(entry), plan.tree.root().string()))
      plan.project_files.insert(entry.source);
    if (entry.package >= 0 && contains(entry.path, "-info/"))
      plan.project_packages.insert(plan.packages[entry.package].name);
    // Asking also counts a filter as one that has matched.
    const auto search =
        selection.keeps(entry.path) ? search_path_into_base(entry, plan) : std::nullopt;
    if (search) project.search_paths[entry.path] = *search;
  }
  const std::size_t before = plan.tree.size();
  erase_with_parents(
      plan.tree, [](const Entry& entry) { return entry.is_editable; }, plan.python.site_packages());
  std::erase_if(plan.findings,
                [](const Finding& finding) { return finding.code == Code::editable_embedded; });
  plan.project = std::move(project);
  return counted(before - plan.tree.size(), "entry", "entries");
}

Plan make_project_plan(const ProjectSource& source, const std::string& base_id,
                       const Options& options) {
  // With the anchor as its destination, no file looks for the environment from its own place.
  Plan plan{.kind = source::Kind::venv,
            .tree = Tree(source.root),
            .build_prefixes = relocate::PrefixMatcher(source.build_prefixes),
            .python = source.python,
            .part = archive::Part::project,
            .destination = archive::anchor_path(archive::kAnchor),
            .search_paths = source.search_paths};
  std::vector<Entry> entries = {Entry::directory(source.python.site_packages())};
  for (const std::string& path : source.paths)
    entries.push_back(Entry::copy_of(path, (source.root / path).string()));
  plan.tree.add(std::move(entries));

  // The base has worked out which packages are needed.
  Options own = options;
  own.only_packages.clear();
  own.prune = false;
  std::ranges::copy(source.dropped_packages, std::back_inserter(own.exclude_packages));
  Selection selection(plan.tree, own);
  list_packages(plan);
  embed_editables(plan, selection, options.threads);
  selection.exclude_packages(plan);
  if (options.slim) selection.slim(plan, options.threads);
  plan.outline = outline_of(plan, selection);
  erase_with_parents(
      plan.tree,
      [](const Entry& entry) {
        return entry.type != EntryType::directory &&
               (!entry.is_editable || relocate::is_installer_note(entry.path));
      },
      plan.python.site_packages());
  selection.apply(plan, {});
  std::erase_if(plan.findings,
                [](const Finding& finding) { return finding.code == Code::pattern_unmatched; });
  if (options.copy_links) copy_links(plan);
  complete_bytecode(plan, selection, options.compile);
  add_project_records(plan, source, base_id, options.alias);
  return plan;
}

}  // namespace envpack::plan
