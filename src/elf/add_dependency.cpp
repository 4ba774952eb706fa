// A new library's name has to be in the table of dynamic strings, which has no room. So a longer
// copy of that table goes into a new segment at the end of the file. Nothing that was there moves.
//
// The new segment needs a row among the program headers. In a program it takes that of a note,
// which the loader does not read, because Linux before 5.18 assumes that the headers lie in the
// first segment. In a library the headers move into the new segment, and so does the dynamic table.
#include <algorithm>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "elf/edit.hpp"

namespace envpack::elf {
namespace {

constexpr std::uint64_t kMostGrowth = 256 << 20;

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

Elf64_Phdr* find_segment(std::vector<Elf64_Phdr>& segments, Elf64_Word type) {
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  return found == segments.end() ? nullptr : &*found;
}

/// The dynamic table and its strings.
struct Dynamic {
  std::vector<Elf64_Dyn> entries;
  std::string strings;
  std::uint64_t strings_at = 0;

  Elf64_Dyn* find(Elf64_Sxword tag) {
    const auto found = std::ranges::find(entries, tag, &Elf64_Dyn::d_tag);
    return found == entries.end() ? nullptr : &*found;
  }

  Elf64_Xword add_string(std::string_view text) {
    strings.append(text).push_back('\0');
    return strings.size() - text.size() - 1;
  }

  std::string_view needed_by(const Elf64_Dyn& entry) const {
    if (entry.d_tag != DT_NEEDED || entry.d_un.d_val >= strings.size()) return {};
    return &strings[entry.d_un.d_val];
  }

  void add_needed(std::string_view library) {
    std::erase_if(entries, [&](const Elf64_Dyn& entry) {
      return name_of(needed_by(entry)) == name_of(library);
    });
    // A sanitizer's library ends the program unless it is the first.
    const bool has_sanitizer = contains(needed_by(entries[0]), "san.so");
    entries.insert(entries.begin() + (has_sanitizer ? 1 : 0), {DT_NEEDED, {add_string(library)}});
  }

  void set_search_path(std::string_view directories) {
    Elf64_Dyn* entry = find(DT_RUNPATH) != nullptr ? find(DT_RUNPATH) : find(DT_RPATH);
    if (entry == nullptr) entry = &entries.emplace_back(Elf64_Dyn{DT_RPATH});
    entry->d_un.d_val = add_string(directories);
  }
};

std::optional<Dynamic> read_dynamic(const Tables& tables, std::vector<Elf64_Phdr>& segments) {
  const Elf64_Phdr* segment = find_segment(segments, PT_DYNAMIC);
  if (segment == nullptr) return std::nullopt;
  Dynamic dynamic{tables.dynamic_entries(*segment)};
  const Elf64_Dyn* start = dynamic.find(DT_STRTAB);
  const Elf64_Dyn* size = dynamic.find(DT_STRSZ);
  const auto offset =
      start != nullptr ? offset_of_address(segments, start->d_un.d_ptr) : std::nullopt;
  if (!offset || size == nullptr || size->d_un.d_val > kMostGrowth) return std::nullopt;
  dynamic.strings_at = *offset;
  dynamic.strings = tables.bytes_at(*offset, size->d_un.d_val);
  if (dynamic.strings.size() != size->d_un.d_val) return std::nullopt;
  return dynamic;
}

/// Takes out the smallest note, which is seldom the one with the build's ID.
bool remove_a_note(std::vector<Elf64_Phdr>& segments) {
  const auto note = std::ranges::min_element(segments, {}, [](const Elf64_Phdr& segment) {
    return std::pair(segment.p_type != PT_NOTE, segment.p_filesz);
  });
  if (note->p_type != PT_NOTE) return false;
  segments.erase(note);
  return true;
}

/// Chooses where the new segment goes, in the file and in memory.
Elf64_Phdr place_segment(const std::vector<Elf64_Phdr>& segments, std::uint64_t file_size,
                         std::uint64_t page, bool holds_headers, bool is_program) {
  std::uint64_t offset = round_up(file_size, 16);
  std::uint64_t address = 0;
  std::optional<std::uint64_t> bias;
  for (const Elf64_Phdr& load : segments) {
    if (load.p_type != PT_LOAD) continue;
    if (!bias) bias = load.p_vaddr - load.p_offset;
    address = std::max(address, round_up(load.p_vaddr + load.p_memsz, page));
    // glibc looks for the headers in the first segment whose pages would hold them.
    if (holds_headers) offset = std::max(offset, round_up(load.p_offset + load.p_filesz, page));
  }
  address += offset % page;
  if (holds_headers && is_program) {  // Where an old kernel will take them to be.
    address = std::max(address, offset + *bias);
    offset = address - *bias;
  }
  return {PT_LOAD, PF_R, offset, address, address, 0, 0, page};
}

}  // namespace

std::optional<Growth> add_dependency(const ReadAt& read, std::uint64_t size,
                                     std::string_view library, std::string_view search_path) {
  const auto tables = Tables::of(read);
  if (!tables || !tables->can_be_edited(size)) return std::nullopt;
  Elf64_Ehdr header = tables->header();
  std::vector<Elf64_Phdr> segments = tables->segments();
  std::vector<Elf64_Shdr> sections = tables->sections();
  auto dynamic = read_dynamic(*tables, segments);
  if (!dynamic) return std::nullopt;
  const std::uint64_t strings_end = dynamic->strings_at + dynamic->strings.size();
  dynamic->add_needed(library);
  if (!search_path.empty()) dynamic->set_search_path(search_path);
  dynamic->entries.push_back({DT_NULL});
  const std::uint64_t table_size = dynamic->entries.size() * sizeof(Elf64_Dyn);

  const bool is_program = find_segment(segments, PT_INTERP) != nullptr;
  const bool moves_headers = !is_program || !remove_a_note(segments);
  const bool moves_table =
      moves_headers || find_segment(segments, PT_DYNAMIC)->p_filesz < table_size;
  const std::uint64_t page = header.e_machine == EM_X86_64 ? 4 << 10 : 64 << 10;
  Elf64_Phdr added = place_segment(segments, size, page, moves_headers, is_program);
  if (added.p_offset < size || added.p_offset - size > kMostGrowth) return std::nullopt;
  // Takes the next bytes of the new segment, and points a header at them.
  const auto take = [&](std::uint64_t length, Elf64_Phdr* part) {
    if (part != nullptr) {
      part->p_offset = added.p_offset + added.p_filesz;
      part->p_vaddr = part->p_paddr = added.p_vaddr + added.p_filesz;
      part->p_filesz = part->p_memsz = length;
    }
    added.p_filesz = added.p_memsz += length;
  };
  if (moves_headers) {
    header.e_phoff = added.p_offset;
    take(++header.e_phnum * sizeof(Elf64_Phdr), find_segment(segments, PT_PHDR));
  }
  if (moves_table) {
    take(table_size, find_segment(segments, PT_DYNAMIC));
    added.p_flags |= PF_W;  // The loader writes into the table.
  }
  const Elf64_Phdr table = *find_segment(segments, PT_DYNAMIC);
  Elf64_Phdr strings{};
  take(dynamic->strings.size(), &strings);
  dynamic->find(DT_STRTAB)->d_un.d_ptr = strings.p_vaddr;
  dynamic->find(DT_STRSZ)->d_un.d_val = strings.p_filesz;
  const auto last_load =
      std::ranges::find(segments.rbegin(), segments.rend(), PT_LOAD, &Elf64_Phdr::p_type);
  segments.insert(last_load.base(), added);

  // Linkers and debuggers go by the sections.
  const auto point = [](Elf64_Shdr& section, const Elf64_Phdr& part) {
    section.sh_offset = part.p_offset;
    section.sh_addr = part.p_vaddr;
    section.sh_size = part.p_filesz;
  };
  for (Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNAMIC || section.sh_link >= sections.size()) continue;
    point(section, table);
    point(sections[section.sh_link], strings);
  }
  return Growth{added.p_offset + added.p_filesz,
                {patch_of_rows(0, std::vector{header}),
                 patch_of_rows(header.e_phoff, segments),
                 patch_of_rows(header.e_shoff, sections),
                 patch_of_rows(table.p_offset, dynamic->entries),
                 {strings.p_offset, dynamic->strings.size(), dynamic->strings}},
                dynamic->strings_at,
                strings_end,
                strings.p_offset};
}

}  // namespace envpack::elf
