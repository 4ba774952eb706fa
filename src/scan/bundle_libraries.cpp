// The loader searches an executable's DT_RPATH for every library in the process, except on behalf
// of a file that has a DT_RUNPATH. So the interpreter and other programs get a DT_RPATH, and of all
// the other files only those with a DT_RUNPATH have to change.
#include "scan/bundle_libraries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <algorithm>
#include <deque>
#include <set>

#include "base/elf.hpp"
#include "base/libraries.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "relocate/search_path.hpp"

namespace envpack {
namespace {

using Directories = std::vector<fs::path>;

struct Binary {
  std::string path;
  fs::path source;
  Elf elf;
  Directories inherited;  ///< The DT_RPATH of the files that load it.
};

std::deque<Binary> binaries_of(const Inventory& inventory, unsigned threads) {
  std::vector<const Entry*> candidates;
  for (const Entry& entry : inventory.tree) {
    const bool likely = (entry.executable && !entry.path.ends_with(".py")) ||
                        contains(name_of(entry.path), ".so") || is_in_program_directory(entry.path);
    if (entry.type == EntryType::file && !entry.content && !entry.to_compile && likely)
      candidates.push_back(&entry);
  }
  std::vector<std::optional<Elf>> parsed(candidates.size());
  parallel_for(candidates.size(), threads, [&](std::size_t index, unsigned) {
    parsed[index] = read_elf(fs::path(inventory.source_of(*candidates[index])));
  });
  std::deque<Binary> binaries;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const Entry& entry = *candidates[index];
    if (parsed[index] && "linux-" + parsed[index]->architecture == inventory.environment.platform) {
      binaries.push_back({entry.path, inventory.source_of(entry), std::move(*parsed[index])});
    }
  }
  // Where two files would load different libraries of one name, the one loaded first prevails.
  std::ranges::stable_sort(binaries, {}, [&](const Binary& binary) {
    return binary.path == inventory.python.executable ? 0
           : contains(binary.path, "/lib-dynload/")   ? 1
                                                      : 2;
  });
  return binaries;
}

class Bundler {
 public:
  Bundler(Inventory& inventory, std::deque<Binary> binaries)
      : inventory_(inventory),
        prefixes_(inventory.spellings),
        finder_(binaries.front().elf.architecture),
        pending_(std::move(binaries)) {}

  void run() {
    interpreter_rpath_ =
        pending_.front().elf.is_runpath ? Directories() : directories_on_disk(pending_.front());
    for (; !pending_.empty(); pending_.pop_front()) bundle_needs_of(pending_.front());
    std::vector<Entry> entries;
    for (auto& [path, entry] : added_) entries.push_back(std::move(entry));
    inventory_.tree.add(std::move(entries));
  }

 private:
  static std::vector<std::string_view> elements_of(const Elf& elf) {
    return elf.search_path ? split(elf.search_path->text, ':') : std::vector<std::string_view>();
  }

  static Directories directories_on_disk(const Binary& binary) {
    Directories directories;
    for (const std::string_view element : elements_of(binary.elf)) {
      directories.emplace_back(with_origin(element, binary.source.parent_path().string())
                                   .value_or(std::string(element)));
    }
    return directories;
  }

  /// The directory of the archive that an RPATH element will name, if any.
  std::optional<std::string> directory_in_archive(std::string_view element,
                                                  const Binary& binary) const {
    const auto expanded = with_origin(element, parent_of(binary.path));
    const auto path = expanded ? expanded : prefixes_.entry_named_by(element);
    if (!path) return std::nullopt;
    const Resolution resolution = inventory_.tree.resolve(*path);
    return resolution.outcome == Resolution::Outcome::inside ? std::optional(resolution.path)
                                                             : std::nullopt;
  }

  bool archive_has(const std::string& path) const {
    return inventory_.tree.follow(path) != nullptr || added_.contains(path);
  }

  /// Puts a library in lib, and returns where on disk it was.
  std::optional<fs::path> bundle(const std::string& name, const Binary& user) {
    Directories inherited = user.inherited;
    if (!user.elf.is_runpath)
      std::ranges::copy(directories_on_disk(user), std::inserter(inherited, inherited.begin()));
    Directories order;
    const auto then = [&](const Directories& more) {
      order.insert(order.end(), more.begin(), more.end());
    };
    if (!user.elf.is_runpath) {
      then(inherited);
      then(interpreter_rpath_);
    }
    // A Python built --enable-shared without an RPATH must not get the system's libpython.
    if (name.starts_with("libpython"))
      then({inventory_.base_prefix / "lib", inventory_.base_prefix / "lib64"});
    const std::string library_path = environment_variable("LD_LIBRARY_PATH");
    for (const std::string_view directory : split(library_path, ':'))
      order.emplace_back(std::string(directory));
    if (user.elf.is_runpath) then(directories_on_disk(user));

    auto found = finder_.find(name, order);
    const std::string path = join_path("lib", name);
    if (!found || archive_has(path)) return found;
    const Entry& entry = added_[path] = Entry::copy_of(path, found->string());
    inventory_.bundled.push_back({path, *found});
    pending_.push_back({path, *found, *read_elf(fs::path(entry.source)), inherited});
    return found;
  }

  void bundle_needs_of(const Binary& binary) {
    std::set<std::string> reached;
    for (const std::string_view element : elements_of(binary.elf)) {
      if (const auto directory = directory_in_archive(element, binary)) reached.insert(*directory);
    }
    bool needs_lib = binary.path == inventory_.python.executable;
    std::set<fs::path> emptied;  // Outside directories that a library was taken from.
    for (const ElfString& needed : binary.elf.needed) {
      const std::string& name = needed.text;
      if (const auto relative = with_origin(name, parent_of(binary.path))) {
        bundle_by_path(normalize_path(*relative),
                       *with_origin(name, binary.source.parent_path().string()));
      }
      if (contains(name, '/') || is_node_library(name)) continue;
      const auto holds_it = [&](const std::string& directory) {
        return archive_has(join_path(directory, name));
      };
      if (std::ranges::none_of(reached, holds_it)) {
        if (const auto found = bundle(name, binary)) emptied.insert(found->parent_path());
      }
      const auto holder = std::ranges::find_if(reached, holds_it);
      needs_lib = needs_lib || (holder == reached.end() ? holds_it("lib") : *holder == "lib");
    }
    const bool is_program =
        !binary.elf.interpreter.empty() && !contains(name_of(binary.path), ".so");
    const bool inherits = !is_program && !binary.elf.is_runpath && emptied_none(binary, emptied);
    const bool in_order = reached.contains("lib") && !(is_program && binary.elf.is_runpath) &&
                          emptied_none(binary, emptied);
    if (needs_lib && !inherits && !in_order) set_search_path(binary, emptied, is_program);
  }

  /// Whether the file's own RPATH could not lead it back to a library that we have a copy of.
  bool emptied_none(const Binary& binary, const std::set<fs::path>& emptied) const {
    return std::ranges::none_of(elements_of(binary.elf), [&](std::string_view element) {
      return emptied.contains(std::string(element)) && !directory_in_archive(element, binary);
    });
  }

  /// For a library that is needed as $ORIGIN/PATH, which must then be at that very place.
  void bundle_by_path(const std::optional<std::string>& path, const fs::path& source) {
    const auto elf = read_elf(source);
    if (!path || archive_has(*path) || !elf) return;
    added_[*path] = Entry::copy_of(*path, source.string());
    inventory_.bundled.push_back({*path, absolute_path(source)});
    pending_.push_back({*path, source, *elf});
  }

  void set_search_path(const Binary& binary, const std::set<fs::path>& emptied, bool is_program) {
    std::vector<std::string> inside;
    std::vector<std::string> outside;
    for (const std::string_view element : elements_of(binary.elf)) {
      if (const auto directory = directory_in_archive(element, binary)) {
        if (*directory != "lib") inside.push_back(from_origin(binary.path, *directory));
      } else if (element.starts_with('/') && !emptied.contains(std::string(element))) {
        outside.emplace_back(element);
      }
    }
    inside.push_back(from_origin(binary.path, "lib"));
    inside.insert(inside.end(), outside.begin(), outside.end());
    inventory_.search_paths[binary.path] = {fmt::format("{}", fmt::join(inside, ":")),
                                            !is_program && binary.elf.is_runpath};
  }

  Inventory& inventory_;
  PrefixMatcher prefixes_;
  LibraryFinder finder_;
  std::deque<Binary> pending_;
  Directories interpreter_rpath_;
  std::map<std::string, Entry> added_;
};

}  // namespace

void bundle_libraries(Inventory& inventory, unsigned threads) {
  std::deque<Binary> binaries = binaries_of(inventory, threads);
  if (!binaries.empty()) Bundler(inventory, std::move(binaries)).run();
}

}  // namespace envpack
