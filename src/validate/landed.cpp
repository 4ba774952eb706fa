#include "validate/landed.hpp"

#include "archive/extract.hpp"
#include "archive/limits.hpp"
#include "base/text.hpp"

namespace envpack {

const ContentFacts& Landed::Node::content() const {
  static const ContentFacts nothing;
  return entry != nullptr && entry->content ? *entry->content : nothing;
}

Landed::Landed(const Facts& facts) : facts_(facts) {
  index_.reserve(facts.entries.size());
  for (const EntryFacts& entry : facts.entries) add(entry);
  std::optional<std::string_view> root;
  for (const Node& node : nodes_) {
    const auto shown = root_shown_by(node.path);
    if (shown && (!root || shown->size() < root->size())) root = shown;
  }
  root_ = root.value_or("");
  // In a damaged archive, the damage is the thing to report.
  if (const Node* node = follow_in_root(kManifestPath); node != nullptr && facts.damage.empty()) {
    manifest_ = parse_manifest(node->content().text);
  }
}

std::string_view Landed::keep(std::string path) {
  spelled_paths_.spend(path);
  return spelled_.emplace_back(std::move(path));
}

/// Where a name lands. Nothing, and a finding, if that may be outside the archive's directory.
std::optional<std::string_view> Landed::place(const std::string& name, const std::string& blamed) {
  const auto refuse = [&](std::string why) {
    findings_.push_back(
        {Code::unsafe_path, blamed, &name == &blamed ? std::move(why) : "a hard link to " + name});
    return std::nullopt;
  };
  if (name.starts_with('/')) return refuse("an absolute path");
  if (contains(name, "..") && contains("/" + name + "/", "/../")) return refuse("a path with '..'");
  std::string_view path = name;
  if (path.starts_with("./")) path.remove_prefix(2);
  if (path.ends_with('/')) path.remove_suffix(1);
  const Node* parent = find(parent_of(path));
  if (parent != nullptr && parent->type() == EntryType::directory &&
      !is_one_of(name_of(path), {"", "."}))
    return path;

  const std::string plain = *normalize_path(name);
  const Resolution through = resolve(parent_of(plain));
  if (through.outcome != Resolution::Outcome::inside)
    return refuse("written through the link " + through.path);
  std::string landed = join_path(through.path, name_of(plain));
  return landed == path ? path : keep(std::move(landed));
}

void Landed::put(std::string_view path, const EntryFacts* entry) {
  paths_.spend(path);
  if (entry == nullptr) paths_.imply_directory();
  if (const std::string_view parent = parent_of(path); !parent.empty() && !index_.contains(parent))
    put(parent, nullptr);
  Node*& node = index_[path];
  if (node == nullptr) node = &nodes_.emplace_back(Node{path});
  node->entry = entry;
}

void Landed::add(const EntryFacts& entry) {
  const Header& header = entry.header;
  if (header.type == EntryType::special) findings_.push_back({Code::unsafe_device, header.path});
  if (header.type == EntryType::file && (header.mode & 06000) != 0)
    findings_.push_back({Code::unsafe_setuid, header.path});
  const auto path = place(header.path, header.path);
  if (!path || path->empty()) return;

  const EntryFacts* content = &entry;
  if (header.type == EntryType::hard_link) {
    const auto target = place(header.link, header.path);
    const Node* shared = target ? find(*target) : nullptr;
    if (shared == nullptr || shared->type() == EntryType::directory) {
      if (target) findings_.push_back({Code::hard_link_order, header.path, "to " + header.link});
      return;
    }
    if (*target == *path) return;
    content = shared->entry;
  }
  const Node* parent = nullptr;  // The nearest that exists so far.
  for (auto above = parent_of(*path); parent == nullptr && !above.empty(); above = parent_of(above))
    parent = find(above);
  const Node* earlier = find(*path);
  const bool is_directory = header.type == EntryType::directory;
  if (earlier != nullptr && is_directory && earlier->type() == EntryType::symlink) return;
  if ((parent != nullptr && parent->type() != EntryType::directory) ||
      (earlier != nullptr && (earlier->type() == EntryType::directory) != is_directory)) {
    findings_.push_back(
        {Code::unsafe_path, header.path, "a directory and something else share a name"});
    return;
  }
  if (earlier != nullptr && !is_directory &&
      (facts_.format == Format::zip || earlier->entry->digest != content->digest ||
       earlier->entry->header.link != content->header.link)) {
    findings_.push_back({Code::duplicate_entry, header.path});
  }
  put(*path, content);
}

const Landed::Node* Landed::find(std::string_view path) const {
  const auto found = index_.find(path);
  return found == index_.end() ? nullptr : found->second;
}

Resolution Landed::resolve(std::string_view path,
                           const std::function<void(const Node&)>& visit) const {
  return resolve_links(path, [&](std::string_view step) {
    budget_.spend(step);
    const Node* node = find(step);
    if (node != nullptr && visit) visit(*node);
    return node != nullptr && node->type() == EntryType::symlink ? &node->entry->header.link
                                                                 : nullptr;
  });
}

const Landed::Node* Landed::follow(std::string_view path) const {
  if (const Node* node = find(path); node != nullptr && node->type() != EntryType::symlink)
    return node;
  const Resolution resolution = resolve(path);
  return resolution.outcome == Resolution::Outcome::inside ? find(resolution.path) : nullptr;
}

std::string_view Landed::in_root(std::string_view path) const {
  if (root_.empty()) return path;
  return is_under(path, root_) ? path.substr(root_.size() + 1) : std::string_view();
}

}  // namespace envpack
