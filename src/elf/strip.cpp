#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "elf/edit.hpp"

#ifndef SHF_COMPRESSED  // glibc 2.17 lacks it.
#define SHF_COMPRESSED (1 << 11)
#endif

namespace envpack::elf {
namespace {

struct Range {
  std::uint64_t begin;
  std::uint64_t end;
};

/// Empties the debug sections' headers, and returns the stretches of the file that they held.
std::vector<Range> take_debug_ranges(std::vector<Elf64_Shdr>& sections, std::string_view names) {
  std::vector<Range> ranges;
  for (Elf64_Shdr& section : sections) {
    const std::string_view name =
        names.substr(std::min<std::size_t>(section.sh_name, names.size()));
    if (!name.starts_with(".debug_") || (section.sh_flags & SHF_ALLOC) != 0 ||
        section.sh_type != SHT_PROGBITS)
      continue;
    ranges.push_back({section.sh_offset, section.sh_offset + section.sh_size});
    section.sh_size = 0;
    section.sh_flags &= ~std::uint64_t{SHF_COMPRESSED};
  }
  return ranges;
}

/// The same for the symbol table and its names, unless another section refers to one of them.
void take_symbol_ranges(std::vector<Elf64_Shdr>& sections, std::size_t section_names,
                        std::vector<Range>& ranges) {
  const auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size() ||
      table->sh_link == section_names || sections[table->sh_link].sh_type != SHT_STRTAB)
    return;
  const std::array<std::size_t, 2> both = {static_cast<std::size_t>(table - sections.begin()),
                                           table->sh_link};
  for (const std::size_t index : both) {
    const auto users = std::ranges::count(sections, index, &Elf64_Shdr::sh_link);
    if ((sections[index].sh_flags & SHF_ALLOC) != 0 || users != (index == both[1] ? 1 : 0)) return;
  }
  for (const std::size_t index : both) {
    Elf64_Shdr& section = sections[index];
    ranges.push_back({section.sh_offset, section.sh_offset + section.sh_size});
    section = {.sh_name = section.sh_name, .sh_type = SHT_PROGBITS, .sh_offset = section.sh_offset};
  }
}

std::vector<Range> with_neighbours_joined(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> joined;
  for (const Range& range : ranges) {
    if (!joined.empty() && range.begin == joined.back().end && range.end >= range.begin) {
      joined.back().end = range.end;
    } else {
      joined.push_back(range);
    }
  }
  return joined;
}

}  // namespace

std::vector<Patch> strip_debug_sections(const ReadAt& read, std::uint64_t size, bool with_symbols) {
  const auto tables = Tables::of(read);
  if (!tables || !tables->can_be_edited(size)) return {};
  Elf64_Ehdr header = tables->header();
  std::vector<Elf64_Phdr> segments = tables->segments();
  std::vector<Elf64_Shdr> sections = tables->sections();
  if (header.e_phoff != sizeof header || header.e_shstrndx >= sections.size()) return {};
  const Elf64_Shdr& names = sections[header.e_shstrndx];
  if (names.sh_offset > size || names.sh_size > 1 << 20) return {};
  std::vector<Range> debug = take_debug_ranges(sections, read(names.sh_offset, names.sh_size));
  if (with_symbols) take_symbol_ranges(sections, header.e_shstrndx, debug);
  debug = with_neighbours_joined(std::move(debug));

  const std::uint64_t table_at = header.e_shoff;
  std::vector<Range> used = {{0, header.e_phoff + segments.size() * sizeof(Elf64_Phdr)},
                             {table_at, table_at + sections.size() * sizeof(Elf64_Shdr)}};
  for (const Elf64_Phdr& segment : segments)
    used.push_back({segment.p_offset, segment.p_offset + segment.p_filesz});
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_NOBITS)
      used.push_back({section.sh_offset, section.sh_offset + section.sh_size});
  }

  std::vector<Patch> patches;
  for (const Range& range : debug) {
    const auto overlaps = [&](const Range& other) {
      return other.begin < other.end && other.begin < range.end && range.begin < other.end;
    };
    if (range.begin > range.end || range.end > size || std::ranges::any_of(used, overlaps))
      return {};
    used.push_back(range);
    // A segment's offset must keep its remainder by the page size. patchelf puts its
    // segments after the debug sections.
    std::uint64_t alignment = 64;
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_offset >= range.end) alignment = std::max(alignment, segment.p_align);
    }
    const std::uint64_t length = range.end - range.begin;
    if (alignment > 4 << 20) return {};
    if (length > 0) patches.push_back({range.begin, length, std::string(length % alignment, '\0')});
  }
  if (patches.empty()) return {};

  const auto shift = [&](std::uint64_t& offset) {
    const std::uint64_t before = offset;
    for (const Patch& patch : patches) {
      if (before > patch.offset)
        offset -= std::min<std::uint64_t>(before - patch.offset, patch.length - patch.bytes.size());
    }
  };
  shift(header.e_shoff);
  for (Elf64_Phdr& segment : segments) shift(segment.p_offset);
  for (Elf64_Shdr& section : sections) shift(section.sh_offset);
  patches.insert(patches.end(),
                 {patch_of_rows(0, std::vector{header}), patch_of_rows(header.e_phoff, segments),
                  patch_of_rows(table_at, sections)});
  std::ranges::sort(patches, {}, &Patch::offset);
  const auto clash = std::ranges::adjacent_find(
      patches, [](const Patch& a, const Patch& b) { return a.end() > b.offset; });
  return clash == patches.end() ? patches : std::vector<Patch>();
}

}  // namespace envpack::elf
