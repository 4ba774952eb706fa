#pragma once

#include <elf.h>
#include <string>
#include <vector>

#include "elf/file.hpp"

namespace envpack::test {

/// Describes a small 64-bit ELF file that can be read, though not run.
struct FakeElf {
  std::vector<std::string> needed;
  std::string search_path;
  bool is_runpath = false;
  std::size_t nuls_after_search_path = 0;
  std::string interpreter;
  std::string soname;
  std::vector<elf::VersionNeed> versions;
  std::string data;      ///< At the end of the loaded segment.
  std::string unloaded;  ///< After it, as debug sections are.
  Elf64_Half machine = EM_X86_64;

  std::string bytes() const;
};

}  // namespace envpack::test
