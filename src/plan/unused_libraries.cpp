// Which shared libraries nothing could load. Linking and dlopen both need a library's name, so one
// search of every file for names finds both.
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "plan/selection.hpp"

namespace envpack::plan {
namespace {

using namespace std::string_view_literals;

/// The files and links in lib/ whose names agree up to ".so", by that part.
using Families = std::map<std::string, std::vector<const Entry*>, std::less<>>;

struct Mentions {
  std::set<std::string_view> families;
  bool opens_libraries = false;  ///< It may make up the name of another from its package.
  bool is_plugin = false;        ///< Of Java or ODBC, whose users' own settings name it.
};

std::string_view family_of(std::string_view path) {
  const std::string_view name = name_of(path);
  const std::size_t suffix = name.find(".so");
  return parent_of(path) == "lib" && name.starts_with("lib") && suffix != npos
             ? name.substr(0, suffix)
             : "";
}

bool is_in_library_name(char c) {
  return is_word_character(c) || contains("-+.", c);
}

/// `word` is all the characters of a name that stand together, and `next` is the one after them.
void note_library_word(std::string_view word, char next, const Families& families,
                       Mentions& found) {
  const std::string_view stem = word.substr(0, word.find(".so"));
  if (const auto named = families.find(stem); named != families.end())
    found.families.insert(named->first);
  // As in "libmkl_%s.so", or "libggml-" + name.
  const bool is_start =
      stem == word && stem.size() > 4 && (contains("%{$*", next) || contains("_-.", stem.back()));
  if (!is_start) return;
  const std::string_view start = stem.substr(0, stem.size() - (stem.back() == '.' ? 1 : 0));
  for (auto other = families.lower_bound(start);
       other != families.end() && other->first.starts_with(start); ++other)
    found.families.insert(other->first);
}

void note_mentions(std::string_view text, bool is_native, const Families& families,
                   Mentions& found) {
  const auto word_at = [&](std::size_t at) {
    std::size_t end = at;
    while (end < text.size() && end - at < 200 && is_in_library_name(text[end])) ++end;
    return text.substr(at, end - at);
  };
  for (std::size_t at = fast_find(text, "lib"); at != npos; at = fast_find(text, "lib", at + 3)) {
    const std::string_view word = word_at(at);
    note_library_word(word, at + word.size() < text.size() ? text[at + word.size()] : '\0',
                      families, found);
  }
  if (is_native) {
    found.opens_libraries |= fast_find(text, "\0dlopen\0"sv) != npos;
    found.is_plugin |= fast_find(text, "\0Java_"sv) != npos ||
                       fast_find(text, "\0JNI_OnLoad"sv) != npos ||
                       fast_find(text, "\0SQLConnect"sv) != npos;
    return;
  }
  // As in ctypes.util.find_library("z").
  const bool may_drop_the_prefix = std::ranges::any_of(
      std::initializer_list<std::string_view>{"_library", "Library", "dlopen", "ffi_lib"},
      [&](std::string_view call) { return fast_find(text, call) != npos; });
  for (std::size_t at = 0; may_drop_the_prefix && (at = text.find_first_of("\"'", at)) != npos;)
    note_library_word("lib" + std::string(word_at(++at)), '\0', families, found);
}

Mentions mentions_in(const Entry& entry, const Tree& tree, const Families& families) {
  constexpr std::uint64_t kBlock = 1 << 20;
  Mentions found;
  if (entry.content) {
    note_mentions(*entry.content, false, families, found);
    return found;
  }
  const File file = File::open(tree.source_of(entry));
  std::string block = file.read_at(0, std::min(entry.size(), kBlock + 256));
  const auto elf = elf::has_magic(block) ? elf::parse(reader_of(file)) : std::nullopt;
  const std::uint64_t end = elf && elf->loaded_size > 0 ? elf->loaded_size : entry.size();
  for (std::uint64_t at = 0; at < end; at += kBlock) {
    if (at > 0) block = file.read_at(at, kBlock + 256);
    note_mentions(block, elf.has_value(), families, found);
  }
  return found;
}

/// Only conda says what a library is for. One in a package that nothing needs was installed for the
/// job itself, and a program of the node may embed Python.
bool may_be_dropped(const Entry& entry, const Plan& plan, const std::set<std::string>& needed) {
  return plan.is_from_conda(entry) && needed.contains(plan.packages[entry.package].name) &&
         !name_of(entry.path).starts_with("libpython");
}

Families droppable_families(const Plan& plan, const Selection& selection) {
  std::set<std::string> needed;
  for (const conda::Record& record : plan.records) {
    if (!selection.excludes_package(record.package.name))
      needed.insert(record.depends.begin(), record.depends.end());
  }
  Families families;
  for (const Entry* entry : plan.tree.children("lib")) {
    if (entry->type != EntryType::directory && !family_of(entry->path).empty() &&
        selection.keeps(entry->path))
      families[std::string(family_of(entry->path))].push_back(entry);
  }
  std::erase_if(families, [&](const auto& family) {
    return std::ranges::any_of(family.second, [&](const Entry* entry) {
      return !may_be_dropped(*entry, plan, needed) || selection.is_asked_for(entry->path);
    });
  });
  return families;
}

/// Lists of installed files name every library, and bytecode says nothing that its source does not.
bool may_name_a_library(const Entry& entry) {
  return entry.type != EntryType::directory && entry.type != EntryType::special &&
         entry.error_number == 0 && !is_under(entry.path, "conda-meta") &&
         !is_under(entry.path, archive::kManifestDirectory) &&
         name_of(parent_of(entry.path)) != "__pycache__";
}

}  // namespace

std::set<std::string, std::less<>> unused_libraries(const Plan& plan, const Selection& selection,
                                                    unsigned threads) {
  const Families families = droppable_families(plan, selection);
  if (families.empty()) return {};
  std::vector<const Entry*> files;
  for (const Entry& entry : plan.tree) {
    if (may_name_a_library(entry) && selection.keeps(entry.path)) files.push_back(&entry);
  }
  std::vector<Mentions> mentions(files.size());
  parallel_for(files.size(), threads, [&](std::size_t index, unsigned) {
    const Entry& entry = *files[index];
    if (entry.type == EntryType::symlink) {
      note_mentions(entry.link, false, families, mentions[index]);
    } else {
      mentions[index] = mentions_in(entry, plan.tree, families);
    }
  });

  std::set<std::string_view> used;
  for (std::size_t known = SIZE_MAX; std::exchange(known, used.size()) != used.size();) {
    for (std::size_t index = 0; index < files.size(); ++index) {
      const Entry& entry = *files[index];
      const std::string_view own = family_of(entry.path);
      if (families.contains(own) && !used.contains(own) && !mentions[index].is_plugin) continue;
      if (!own.empty()) used.insert(own);
      used.merge(mentions[index].families);
      if (!std::exchange(mentions[index].opens_libraries, false)) continue;
      for (const auto& [name, members] : families) {
        if (members[0]->package == entry.package) used.insert(name);
      }
    }
  }
  std::set<std::string, std::less<>> unused;
  for (const auto& [name, members] : families) {
    for (const Entry* entry : members) {
      if (!used.contains(name)) unused.insert(entry->path);
    }
  }
  return unused;
}

}  // namespace envpack::plan
