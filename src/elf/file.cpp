#include "elf/file.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "base/entry_path.hpp"
#include "base/text.hpp"

namespace envpack::elf {
namespace {

// Far above any real file, and low enough that a crafted one costs little.
constexpr std::size_t kLongestString = 16 << 10;
constexpr std::size_t kMostRows = 1024;

/// Takes the fields of a table in turn. Those past its end are 0.
class Fields {
 public:
  Fields(std::string bytes, Platform platform) : bytes_(std::move(bytes)), platform_(platform) {}

  bool has(std::size_t size) const { return at_ + size <= bytes_.size(); }
  std::uint16_t half() { return static_cast<std::uint16_t>(take(2)); }
  std::uint32_t word() { return static_cast<std::uint32_t>(take(4)); }
  /// An address, offset or size, whose width depends on the file's class.
  std::uint64_t wide() { return take(platform_.is_64_bit ? 8 : 4); }

 private:
  std::uint64_t take(std::size_t width) {
    std::string field = has(width) ? bytes_.substr(at_, width) : "";
    at_ += width;
    if (platform_.is_big_endian) std::ranges::reverse(field);
    return from_little_endian(field);
  }

  std::string bytes_;
  Platform platform_;
  std::size_t at_ = 0;
};

template <typename TakeRow>
auto rows_of(const Tables& tables, std::uint64_t offset, std::size_t count, std::size_t row_size,
             TakeRow take_row) {
  Fields fields(tables.bytes_at(offset, std::min(count, kMostRows) * row_size), tables.platform());
  std::vector<decltype(take_row(fields))> rows;
  while (fields.has(row_size)) rows.push_back(take_row(fields));
  return rows;
}

String string_at(const Tables& tables, std::uint64_t offset) {
  for (const std::size_t size : {std::size_t{128}, kLongestString}) {
    const std::string bytes = tables.bytes_at(offset, size);
    if (contains(bytes, '\0')) return {bytes.substr(0, bytes.find('\0')), offset};
  }
  return {"", offset};
}

// Two levels of linked lists: libraries, and the versions wanted of each.
std::vector<VersionNeed> version_needs(const Tables& tables, std::uint64_t library_at,
                                       std::uint64_t strings) {
  std::vector<VersionNeed> needs;
  for (std::size_t rows = 0; rows < kMostRows; ++rows) {
    Fields in(tables.bytes_at(library_at, sizeof(Elf64_Verneed)), tables.platform());
    const Elf64_Verneed library{in.half(), in.half(), in.word(), in.word(), in.word()};
    const std::string name = string_at(tables, strings + library.vn_file).text;
    std::uint64_t version_at = library_at + library.vn_aux;
    for (auto left = library.vn_cnt; left > 0 && rows < kMostRows; --left, ++rows) {
      in = {tables.bytes_at(version_at, sizeof(Elf64_Vernaux)), tables.platform()};
      const Elf64_Vernaux version{in.word(), in.half(), in.half(), in.word(), in.word()};
      if ((version.vna_flags & VER_FLG_WEAK) == 0)
        needs.push_back({name, string_at(tables, strings + version.vna_name).text});
      version_at += version.vna_next;
    }
    if (library.vn_next == 0) break;
    library_at += library.vn_next;
  }
  return needs;
}

void add_dynamic_info(const Tables& tables, const std::vector<Elf64_Phdr>& segments,
                      const std::vector<Elf64_Dyn>& entries, Info& info) {
  std::map<std::int64_t, std::uint64_t> values;
  for (const Elf64_Dyn& entry : entries) values[entry.d_tag] = entry.d_un.d_val;
  const auto offset_of = [&](std::int64_t tag) {
    return values.contains(tag) ? offset_of_address(segments, values[tag]) : std::nullopt;
  };
  const auto strings = offset_of(DT_STRTAB);
  if (!strings) return;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag != DT_NEEDED) continue;
    String library = string_at(tables, *strings + entry.d_un.d_val);
    if (!library.text.empty()) info.needed.push_back(std::move(library));
  }
  if (values.contains(DT_SONAME))
    info.soname = string_at(tables, *strings + values[DT_SONAME]).text;
  info.is_runpath = values.contains(DT_RUNPATH);
  if (info.is_runpath || values.contains(DT_RPATH))
    info.search_path =
        string_at(tables, *strings + values[info.is_runpath ? DT_RUNPATH : DT_RPATH]);
  if (const auto needs = offset_of(DT_VERNEED); needs && values[DT_VERNEED] != 0)
    info.version_needs = version_needs(tables, *needs, *strings);
}

}  // namespace

std::optional<std::uint64_t> offset_of_address(std::span<const Elf64_Phdr> segments,
                                               std::uint64_t address) {
  for (const Elf64_Phdr& load : segments) {
    if (load.p_type == PT_LOAD && address - load.p_vaddr < load.p_filesz)
      return load.p_offset + (address - load.p_vaddr);
  }
  return std::nullopt;
}

std::optional<Tables> Tables::of(const ReadAt& read) {
  const std::string bytes = read(0, sizeof(Elf64_Ehdr));
  if (!has_magic(bytes) || bytes.size() < sizeof(Elf32_Ehdr)) return std::nullopt;
  Tables tables(read);
  std::copy_n(bytes.begin(), EI_NIDENT, tables.header_.e_ident);
  Fields in(bytes.substr(EI_NIDENT), tables.platform());
  tables.header_ = {{},        in.half(), in.half(), in.word(), in.wide(), in.wide(), in.wide(),
                    in.word(), in.half(), in.half(), in.half(), in.half(), in.half(), in.half()};
  std::copy_n(bytes.begin(), EI_NIDENT, tables.header_.e_ident);
  return tables;
}

Platform Tables::platform() const {
  return {header_.e_machine, header_.e_ident[EI_CLASS] == ELFCLASS64,
          header_.e_ident[EI_DATA] == ELFDATA2MSB};
}

std::string Tables::bytes_at(std::uint64_t offset, std::size_t size) const {
  return offset >> 62 == 0 ? read_(offset, size) : "";  // A file's offsets are signed.
}

std::vector<Elf64_Phdr> Tables::segments() const {
  const bool wide = platform().is_64_bit;
  const std::size_t size = wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
  return rows_of(*this, header_.e_phoff, header_.e_phnum, size, [wide](Fields& in) {
    Elf64_Phdr row{in.word(), wide ? in.word() : 0, in.wide(), in.wide(), in.wide(), in.wide(),
                   in.wide()};
    if (!wide) row.p_flags = in.word();
    row.p_align = in.wide();
    return row;
  });
}

std::vector<Elf64_Shdr> Tables::sections() const {
  const std::size_t size = platform().is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
  return rows_of(*this, header_.e_shoff, header_.e_shnum, size, [](Fields& in) {
    return Elf64_Shdr{in.word(), in.word(), in.wide(), in.wide(), in.wide(),
                      in.wide(), in.word(), in.word(), in.wide(), in.wide()};
  });
}

std::vector<Elf64_Dyn> Tables::dynamic_entries(const Elf64_Phdr& segment) const {
  const std::size_t size = platform().is_64_bit ? sizeof(Elf64_Dyn) : sizeof(Elf32_Dyn);
  auto rows = rows_of(*this, segment.p_offset, segment.p_filesz / size, size, [](Fields& in) {
    return Elf64_Dyn{static_cast<std::int64_t>(in.wide()), {in.wide()}};
  });
  rows.erase(std::ranges::find(rows, DT_NULL, &Elf64_Dyn::d_tag), rows.end());
  return rows;
}

bool Tables::can_be_edited(std::uint64_t file_size) const {
  const std::vector<Elf64_Phdr> loads = segments();
  const std::vector<Elf64_Shdr> parts = sections();
  if (std::endian::native != std::endian::little || !platform().is_64_bit ||
      platform().is_big_endian || (header_.e_type != ET_DYN && header_.e_type != ET_EXEC) ||
      header_.e_phentsize != sizeof(Elf64_Phdr) || loads.size() != header_.e_phnum ||
      (!parts.empty() && header_.e_shentsize != sizeof(Elf64_Shdr)) ||
      parts.size() != header_.e_shnum)
    return false;
  std::uint64_t known = header_.e_shoff + parts.size() * sizeof(Elf64_Shdr);
  for (const Elf64_Phdr& segment : loads)
    known = std::max(known, segment.p_offset + segment.p_filesz);
  for (const Elf64_Shdr& section : parts) {
    if (section.sh_type != SHT_NOBITS) known = std::max(known, section.sh_offset + section.sh_size);
  }
  // patchelf leaves NULs at the end.
  return known <= file_size && file_size - known <= 65536 &&
         bytes_at(known, file_size - known).find_first_not_of('\0') == npos;
}

bool Info::needs(std::string_view name) const {
  return std::ranges::any_of(needed, [&](const String& one) { return name_of(one.text) == name; });
}

bool Info::is_program(std::string_view path) const {
  return !interpreter.empty() && !contains(name_of(path), ".so");
}

std::optional<Info> parse(const ReadAt& read) {
  const auto tables = Tables::of(read);
  if (!tables) return std::nullopt;
  const unsigned char system = tables->header().e_ident[EI_OSABI];
  Info info{tables->platform(), system == ELFOSABI_SYSV || system == ELFOSABI_LINUX};
  const std::vector<Elf64_Phdr> segments = tables->segments();
  const Elf64_Phdr* dynamic = nullptr;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_filesz == 0) continue;
    if (segment.p_type == PT_INTERP) info.interpreter = string_at(*tables, segment.p_offset).text;
    if (segment.p_type == PT_DYNAMIC) dynamic = &segment;
    if (segment.p_type == PT_LOAD)
      info.loaded_size = std::max(info.loaded_size, segment.p_offset + segment.p_filesz);
  }
  if (dynamic != nullptr)
    add_dynamic_info(*tables, segments, tables->dynamic_entries(*dynamic), info);
  return info;
}

std::optional<Info> parse(const fs::path& path) {
  if (!is_file(path)) return std::nullopt;
  return parse(reader_of(File::open(path.string())));
}

}  // namespace envpack::elf
