#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "archive/limits.hpp"
#include "base/text.hpp"
#include "elf/libraries.hpp"
#include "plan/passes.hpp"
#include "relocate/search_path.hpp"
#include "relocate/shebang.hpp"

namespace envpack::plan {
namespace {

class Copier {
 public:
  explicit Copier(Plan& plan) : plan_(plan), tree_(plan.tree) {}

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
        plan_.findings.push_back({Code::link_not_copied, path, "-> " + link.link});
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
    if (copies_.size() > archive::limits::kEntries) {
      throw Error("cannot write a zip",
                  "copies of its linked directories come to over 3,000,000 entries",
                  "--exclude " + link.path + ", or write a tar.gz");
    }
  }

  void copy_file(const Entry& file, const std::string& path, bool is_linked_itself) {
    Entry& copy = copies_.emplace_back(file);
    copy.path = path;
    if (file.content) return;
    copy.source = plan_.tree.source_of(file);
    if (const auto planned = plan_.search_paths.find(file.path);
        planned != plan_.search_paths.end()) {
      plan_.search_paths[path] = planned->second;
    }
    if (parent_of(path) == parent_of(file.path) ||
        !(file.executable || contains(name_of(file.path), ".so")))
      return;

    const File source = File::open(copy.source);
    if (const auto elf = elf::parse(reader_of(source))) {
      keep_origin(*elf, file.path, path);
    } else if (is_linked_itself && relocate::is_in_program_directory(path) &&
               source.read_at(0, 2) == "#!") {
      // A script often finds its own files by resolving the link that it was called through.
      copy = Entry::generated(
          path, "#!/bin/sh\n" + relocate::exec_from_root(path, file.path) + " \"$@\"\n", true);
    }
  }

  /// $ORIGIN is the directory of the real file, which for the copy is another.
  void keep_origin(const elf::Info& elf, const std::string& original, const std::string& path) {
    const auto planned = plan_.search_paths.find(original);
    if (planned == plan_.search_paths.end() && !elf.search_path) return;
    elf::SearchPath search = planned != plan_.search_paths.end()
                                 ? planned->second
                                 : elf::SearchPath{elf.search_path->text, elf.is_runpath};
    std::vector<std::string> elements;
    bool changed = false;
    for (const std::string_view element : split(search.directories, ':')) {
      const auto meant = elf::with_origin(element, parent_of(original));
      const auto directory = meant ? normalize_path(*meant) : std::nullopt;
      elements.push_back(directory
                             ? elf::from_origin(path, *directory)
                             : relocate::relative_search_path(element, path, plan_.build_prefixes));
      changed =
          changed ||
          (directory && directory != normalize_path(*elf::with_origin(element, parent_of(path))));
    }
    if (changed)
      plan_.search_paths[path] = {fmt::format("{}", fmt::join(elements, ":")), search.is_runpath};
  }

  Plan& plan_;
  const Tree& tree_;

  std::vector<std::string_view> followed_;  ///< The directory links that we are inside.
  std::vector<Entry> copies_;
};

}  // namespace

std::string drop_needless_aliases(Plan& plan, const std::optional<python::Base>& base) {
  const Python& python = plan.python;
  const std::string library(name_of(python.stdlib));
  // Red Hat's Python keeps its standard library in lib64.
  const bool needs_lib64 = plan.tree.find("pyvenv.cfg") == nullptr ||
                           (base && !is_file(base->prefix / "lib" / library / "os.py"));
  const std::size_t dropped = plan.tree.erase_if([&](const Entry& entry) {
    if (entry.type != EntryType::symlink) return false;
    const std::string target = plan.tree.resolve(entry.path).path;
    return (entry.path == "lib64" && target == "lib" && !needs_lib64) ||
           (parent_of(entry.path) == "lib" && target == python.stdlib &&
            python::version_in_name(name_of(entry.path))) ||
           (target == python.executable && !is_ascii(entry.path));
  });
  return counted(dropped, "link");
}

std::string copy_links(Plan& plan) {
  if (plan.python.is_on_node) {
    throw UsageError("cannot write a thin venv as a zip",
                     "its interpreter is a link, and Spark and YARN unpack a zip's links as text",
                     "write a tar.gz, or leave out --python-prefix");
  }
  std::vector<Entry> copies = Copier(plan).run();
  std::string outcome = counted(copies.size(), "entry", "entries") + " in place of links";
  plan.tree.erase_if([](const Entry& entry) { return entry.type == EntryType::symlink; });
  plan.tree.add(std::move(copies));
  return outcome;
}

}  // namespace envpack::plan
