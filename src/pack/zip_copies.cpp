#include "pack/zip_copies.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "archive/limits.hpp"
#include "base/libraries.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "relocate/script_header.hpp"
#include "relocate/search_path.hpp"
#include "scan/python_layout.hpp"

namespace envpack {
namespace {

class Copier {
 public:
  explicit Copier(Inventory& inventory) : inventory_(inventory), tree_(inventory.tree) {}

  std::vector<Entry> run() {
    for (const Entry& entry : tree_) {
      if (entry.type == EntryType::symlink) copy_link(entry, entry.path);
    }
    return std::move(copies_);
  }

 private:
  void copy_link(const Entry& link, const std::string& path) {
    const Resolution resolution = tree_.resolve(link.path);
    const Entry* target = tree_.follow(link.path);
    const auto contains_link = [&](std::string_view open) {
      return is_under(open, resolution.path);
    };
    const bool circles =
        resolution.outcome == Resolution::Outcome::loop ||
        (resolution.outcome == Resolution::Outcome::inside &&
         (contains_link(link.path) || std::ranges::any_of(followed_, contains_link)));
    if (circles || target == nullptr) {
      // A link that leads to nothing inside was of no use before either.
      if (circles || resolution.outcome == Resolution::Outcome::outside)
        inventory_.findings.push_back({Code::link_not_copied, path, "-> " + link.link});
      return;
    }
    if (target->type == EntryType::file) return copy_file(*target, path, true);
    copies_.push_back(Entry::directory(path));
    followed_.push_back(link.path);
    for (const Entry& entry : tree_.under(target->path)) {
      const std::string below = path + entry.path.substr(target->path.size());
      if (entry.type == EntryType::directory) copies_.push_back(Entry::directory(below));
      if (entry.type == EntryType::file) copy_file(entry, below, false);
      if (entry.type == EntryType::symlink) copy_link(entry, below);
    }
    followed_.pop_back();
    if (copies_.size() > limits::kEntries) {
      throw Error("cannot write a zip",
                  "copies of its linked directories come to over 3,000,000 entries",
                  "--exclude " + link.path + ", or write a tar.gz");
    }
  }

  void copy_file(const Entry& file, const std::string& path, bool is_linked_itself) {
    Entry& copy = copies_.emplace_back(file);
    copy.path = path;
    if (file.content) return;
    copy.source = inventory_.source_of(file);
    if (const auto planned = inventory_.search_paths.find(file.path);
        planned != inventory_.search_paths.end()) {
      inventory_.search_paths[path] = planned->second;
    }
    if (parent_of(path) == parent_of(file.path) ||
        !(file.executable || contains(name_of(file.path), ".so")))
      return;

    const File source = File::open(copy.source);
    if (const auto elf = read_elf(reader_of(source))) {
      keep_origin(*elf, file.path, path);
    } else if (is_linked_itself && is_in_program_directory(path) && source.read_at(0, 2) == "#!") {
      // A script often finds its own files by resolving the link that it was called through.
      copy = Entry::generated(path,
                              fmt::format("#!/bin/sh\n_self=$(command -p readlink -f -- "
                                          "\"$0\");exec \"${{_self%{}}}\"/{} \"$@\"\n",
                                          pattern_up_to_root(path), shell_quote(file.path)),
                              true);
    }
  }

  /// $ORIGIN is the directory of the real file, which for the copy is another.
  void keep_origin(const Elf& elf, const std::string& original, const std::string& path) {
    const auto planned = inventory_.search_paths.find(original);
    if (planned == inventory_.search_paths.end() && !elf.search_path) return;
    SearchPath search = planned != inventory_.search_paths.end()
                            ? planned->second
                            : SearchPath{elf.search_path->text, elf.is_runpath};
    std::vector<std::string> elements;
    bool changed = false;
    for (const std::string_view element : split(search.directories, ':')) {
      const auto meant = with_origin(element, parent_of(original));
      const auto directory = meant ? normalize_path(*meant) : std::nullopt;
      elements.push_back(directory ? from_origin(path, *directory)
                                   : relative_search_path(element, path, prefixes_));
      changed = changed ||
                (directory && directory != normalize_path(*with_origin(element, parent_of(path))));
    }
    if (changed)
      inventory_.search_paths[path] = {fmt::format("{}", fmt::join(elements, ":")),
                                       search.is_runpath};
  }

  Inventory& inventory_;
  const Tree& tree_;
  PrefixMatcher prefixes_{inventory_.spellings};
  std::vector<std::string_view> followed_;  ///< The directory links that we are inside.
  std::vector<Entry> copies_;
};

}  // namespace

void drop_needless_aliases(Inventory& inventory) {
  const PythonLayout& python = inventory.python;
  const std::string library(name_of(python.stdlib));
  // Red Hat's Python keeps its standard library in lib64.
  const bool needs_lib64 = inventory.tree.find("pyvenv.cfg") == nullptr ||
                           (!inventory.base_prefix.empty() &&
                            !is_file(inventory.base_prefix / "lib" / library / "os.py"));
  inventory.tree.erase_if([&](const Entry& entry) {
    if (entry.type != EntryType::symlink) return false;
    const std::string target = inventory.tree.resolve(entry.path).path;
    return (entry.path == "lib64" && target == "lib" && !needs_lib64) ||
           (parent_of(entry.path) == "lib" && target == python.stdlib &&
            !version_in_name(name_of(entry.path)).empty()) ||
           (target == python.executable && !is_ascii(entry.path));
  });
}

void replace_links_with_copies(Inventory& inventory) {
  if (inventory.python.is_on_node) {
    throw UsageError("cannot write a thin venv as a zip",
                     "its interpreter is a link, and Spark and YARN unpack a zip's links as text",
                     "write a tar.gz, or leave out --python-prefix");
  }
  std::vector<Entry> copies = Copier(inventory).run();
  inventory.tree.erase_if([](const Entry& entry) { return entry.type == EntryType::symlink; });
  inventory.tree.add(std::move(copies));
}

}  // namespace envpack
