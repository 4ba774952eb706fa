#include "validate/contents.hpp"

#include <unordered_set>

#include "base/text.hpp"
#include "python/distribution.hpp"
#include "source/source.hpp"

namespace envpack::validation {
namespace {

std::string platform_of(const Contents& tree, const std::string& interpreter) {
  const auto of_node = [](const Node& node) {
    const ContentFacts& content = content_of(node);
    return content.elf ? content.elf->platform.name() : lowercase(content.foreign_system);
  };
  const Node* executable = tree.follow(interpreter);
  std::string platform = executable != nullptr ? of_node(*executable) : "";
  for (const Node& node : tree.nodes()) {
    if (!platform.empty()) break;
    if (parent_of(tree.in_root(node.path)) == "bin" || contains(name_of(node.path), ".cpython-"))
      platform = of_node(node);
  }
  return platform;
}

std::vector<Package> packages_of(const Contents& tree) {
  std::vector<Package> packages;
  std::unordered_set<std::string_view> owned;
  for (const Node& node : tree.nodes()) {
    const auto& record = content_of(node).record;
    if (!record || parent_of(tree.in_root(node.path)) != "conda-meta") continue;
    packages.push_back(record->package);
    for (const conda::Record::Path& listed : record->paths)
      owned.insert({name_of(listed.path), name_of(parent_of(listed.path))});
  }
  for (const Node& node : tree.nodes()) {
    const std::string_view name = name_of(node.path);
    const auto package = python::package_of_metadata(name);
    if (package && name_of(parent_of(node.path)) == "site-packages" && owned.insert(name).second)
      packages.push_back(*package);
  }
  return packages;
}

}  // namespace

Contents::Contents(const Facts& facts, const Contents* project) : project_(project) {
  reserve(facts.entries.size());
  for (const EntryFacts& entry : facts.entries) {
    Placement placement = add(entry);
    std::ranges::move(placement.problems, std::back_inserter(findings_));
    const archive::StoredEntry* old = placement.replaced;
    // In a tar, a second copy of the same thing does no harm.
    if (old != nullptr &&
        (facts.format == Format::zip || old->digest != placement.node->entry->digest ||
         old->header.link != placement.node->entry->header.link))
      findings_.push_back({Code::duplicate_entry, entry.header.path});
  }
  // In a damaged archive, the damage is the thing to report.
  if (const Node* node = follow_in_root(archive::kManifestPath);
      node != nullptr && facts.damage.empty())
    manifest_ = archive::parse_manifest(content_of(*node).text);
  if (project == nullptr || !manifest_ || !project->manifest()) return;
  for (const Node& node : project->nodes()) {
    if (node.entry != nullptr && find(node.path) == nullptr &&
        find(node.entry->header.path) == nullptr && node.path.starts_with("lib"))
      add(*node.entry);
  }
  std::ranges::copy(project->manifest()->environment.packages,
                    std::back_inserter(manifest_->environment.packages));
}

std::vector<const conda::Record*> Contents::conda_records() const {
  std::vector<const conda::Record*> records;
  for (const Node& node : nodes()) {
    const auto& record = content_of(node).record;
    if (record && conda::is_record(in_root(node.path))) records.push_back(&*record);
  }
  return records;
}

python::Dependencies Contents::distributions() const {
  python::Dependencies dependencies;
  for (const Node& node : nodes()) {
    const std::string& text = content_of(node).text;
    if (node.path.ends_with("-info") && parent_of(node.path).ends_with("-packages")) {
      dependencies.add(name_of(node.path));
    } else if (!text.empty() && python::lists_requirements(node.path)) {
      dependencies.add(name_of(parent_of(node.path)), text);
    }
  }
  return dependencies;
}

std::string Contents::base_id() const {
  const Node* file = follow_in_root(archive::kBaseIdPath);
  const std::string_view id = file != nullptr ? trim(content_of(*file).text) : "";
  return std::ranges::all_of(id, is_word_character) ? std::string(id) : "";
}

python::Layout Contents::python_at(std::string_view prefix) const {
  const auto names_in = [&](std::string_view directory) {
    const std::string parent = join_path(prefix, directory);
    std::vector<std::string> names;
    for (const Node& node : nodes()) {
      if (parent_of(node.path) == parent) names.emplace_back(name_of(node.path));
    }
    return names;
  };
  const auto link_target = [&](std::string_view path) {
    const Node* node = find(join_path(prefix, path));
    return node != nullptr && node->type() == EntryType::symlink ? &node->entry->header.link
                                                                 : nullptr;
  };
  return python::find_layout(
      {names_in, [&](std::string_view path) { return find(join_path(prefix, path)) != nullptr; },
       link_target});
}

std::string Contents::interpreter() const {
  for (const std::string& name : {python_at(root()).interpreter, std::string("python.exe"),
                                  std::string("Scripts/python.exe")}) {
    if (!name.empty() && find(join_path(root(), name)) != nullptr) return join_path(root(), name);
  }
  return {};
}

Environment Contents::environment() const {
  if (manifest_) return manifest_->environment;
  const std::string started = interpreter();
  const auto version = python_at(root()).version;
  const std::string_view kind =
      follow_in_root("conda-meta") != nullptr   ? to_string(source::Kind::conda)
      : follow_in_root("pyvenv.cfg") != nullptr ? to_string(source::Kind::venv)
      : started.empty()                         ? ""
                                                : to_string(source::Kind::python);
  return {std::string(kind), platform_of(*this, started), version ? version->text() : "",
          packages_of(*this)};
}

const EntryFacts& facts_of(const Node& node) {
  return static_cast<const EntryFacts&>(*node.entry);
}

const ContentFacts& content_of(const Node& node) {
  static const ContentFacts nothing;
  return node.entry != nullptr && facts_of(node).content ? *facts_of(node).content : nothing;
}

}  // namespace envpack::validation
