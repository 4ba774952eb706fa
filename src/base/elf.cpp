#include "base/elf.hpp"

#include <elf.h>
#include <algorithm>
#include <map>

#include "base/text.hpp"

#ifndef EM_RISCV  // glibc 2.17 lacks it.
#define EM_RISCV 243
#endif

namespace envpack {
namespace {

// Far above any real file, and low enough that a crafted one costs little.
constexpr std::size_t kLongestElfString = 16 << 10;
constexpr std::size_t kMostTableRows = 1024;

std::string architecture_name(std::uint64_t machine, bool wide, bool big_endian) {
  switch (machine) {
    case EM_X86_64: return "x86_64";
    case EM_AARCH64: return "aarch64";
    case EM_PPC64: return big_endian ? "ppc64" : "ppc64le";
    case EM_S390: return wide ? "s390x" : "s390";
    case EM_386: return "i686";
    case EM_ARM: return "armv7l";
    case EM_RISCV: return wide ? "riscv64" : "riscv32";
    default: return "machine-" + std::to_string(machine);
  }
}

class ElfParser {
 public:
  ElfParser(const ReadAt& read, std::string header)
      : read_(read),
        header_(std::move(header)),
        word_(header_[EI_CLASS] == ELFCLASS64 ? 8 : 4),
        big_endian_(header_[EI_DATA] == ELFDATA2MSB) {}

  Elf parse() {
    elf_.architecture = architecture_name(number(header_, 18, 2), word_ == 8, big_endian_);
    elf_.is_linux = header_[EI_OSABI] == ELFOSABI_SYSV || header_[EI_OSABI] == ELFOSABI_LINUX;
    if (const auto dynamic = parse_segments()) parse_dynamic(*dynamic);
    return std::move(elf_);
  }

 private:
  struct Segment {
    std::uint64_t offset, address, size;
  };

  std::uint64_t number(std::string_view bytes, std::size_t at, std::size_t width) const {
    if (at + width > bytes.size()) return 0;
    std::string field(bytes.substr(at, width));
    if (big_endian_) std::ranges::reverse(field);
    return from_little_endian(field);
  }

  std::string bytes_at(std::uint64_t offset, std::size_t size) const {
    return offset >> 62 == 0 ? read_(offset, size) : "";
  }

  ElfString string_at(std::uint64_t offset) const {
    for (const std::size_t size : {std::size_t{128}, kLongestElfString}) {
      const std::string bytes = bytes_at(offset, size);
      if (contains(bytes, '\0')) return {bytes.substr(0, bytes.find('\0')), offset};
    }
    return {"", offset};
  }

  std::optional<std::uint64_t> offset_of(std::uint64_t address) const {
    for (const Segment& load : loads_) {
      if (address - load.address < load.size) return load.offset + (address - load.address);
    }
    return std::nullopt;
  }

  /// Returns the dynamic segment.
  std::optional<Segment> parse_segments() {
    const std::size_t row = word_ == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    const std::size_t count = std::min(number(header_, 32 + 3 * word_, 2), kMostTableRows);
    const std::string table = bytes_at(number(header_, 24 + word_, word_), count * row);
    std::optional<Segment> dynamic;
    for (std::size_t at = 0; at + row <= table.size(); at += row) {
      const Segment segment{number(table, at + word_, word_), number(table, at + 2 * word_, word_),
                            number(table, at + 4 * word_, word_)};
      const std::uint64_t type = number(table, at, 4);
      if (segment.size == 0) continue;
      if (type == PT_INTERP) elf_.interpreter = string_at(segment.offset).text;
      if (type == PT_DYNAMIC) dynamic = segment;
      if (type == PT_LOAD) {
        loads_.push_back(segment);
        elf_.loaded_size = std::max(elf_.loaded_size, segment.offset + segment.size);
      }
    }
    return dynamic;
  }

  void parse_dynamic(const Segment& segment) {
    const std::size_t row = 2 * word_;
    const std::string table =
        bytes_at(segment.offset, std::min(segment.size, kMostTableRows * row));
    std::map<std::uint64_t, std::uint64_t> values;
    std::vector<std::uint64_t> needed;
    for (std::size_t at = 0; at + row <= table.size() && number(table, at, word_) != DT_NULL;
         at += row) {
      const std::uint64_t tag = number(table, at, word_);
      values[tag] = number(table, at + word_, word_);
      if (tag == DT_NEEDED) needed.push_back(values[tag]);
    }
    const auto strings = values.contains(DT_STRTAB) ? offset_of(values[DT_STRTAB]) : std::nullopt;
    if (!strings) return;
    for (const std::uint64_t name : needed) {
      ElfString library = string_at(*strings + name);
      if (!library.text.empty()) elf_.needed.push_back(std::move(library));
    }
    if (values.contains(DT_SONAME)) elf_.soname = string_at(*strings + values[DT_SONAME]).text;
    elf_.is_runpath = values.contains(DT_RUNPATH);
    if (elf_.is_runpath || values.contains(DT_RPATH)) {
      elf_.search_path = string_at(*strings + values[elf_.is_runpath ? DT_RUNPATH : DT_RPATH]);
    }
    if (const auto needs = offset_of(values[DT_VERNEED]); needs && values[DT_VERNEED] != 0) {
      parse_version_needs(*needs, *strings);
    }
  }

  // Two levels of linked lists: libraries, and the versions wanted of each.
  void parse_version_needs(std::uint64_t library_at, std::uint64_t strings) {
    for (std::size_t rows = 0; rows < kMostTableRows; ++rows) {
      const std::string library = bytes_at(library_at, sizeof(Elf64_Verneed));
      const std::string name = string_at(strings + number(library, 4, 4)).text;
      std::uint64_t version_at = library_at + number(library, 8, 4);
      for (auto left = number(library, 2, 2); left > 0 && rows < kMostTableRows; --left, ++rows) {
        const std::string version = bytes_at(version_at, sizeof(Elf64_Vernaux));
        if ((number(version, 4, 2) & VER_FLG_WEAK) == 0) {
          elf_.version_needs.push_back({name, string_at(strings + number(version, 8, 4)).text});
        }
        version_at += number(version, 12, 4);
      }
      if (number(library, 12, 4) == 0) return;
      library_at += number(library, 12, 4);
    }
  }

  const ReadAt& read_;
  std::string header_;
  std::size_t word_;
  bool big_endian_;
  std::vector<Segment> loads_;
  Elf elf_;
};

}  // namespace

ReadAt reader_of(std::string_view bytes) {
  return [bytes](std::uint64_t offset, std::size_t size) {
    return std::string(bytes.substr(std::min<std::uint64_t>(offset, bytes.size()), size));
  };
}

ReadAt reader_of(const File& file) {
  return [&file](std::uint64_t offset, std::size_t size) { return file.read_at(offset, size); };
}

std::optional<Elf> read_elf(const ReadAt& read) {
  std::string header = read(0, sizeof(Elf64_Ehdr));
  if (!is_elf(header) || header.size() < sizeof(Elf32_Ehdr)) return std::nullopt;
  return ElfParser(read, std::move(header)).parse();
}

std::optional<Elf> read_elf(const fs::path& path) {
  if (!is_file(path)) return std::nullopt;
  return read_elf(reader_of(File::open(path.string())));
}

}  // namespace envpack
